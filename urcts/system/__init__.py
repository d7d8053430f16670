"""All that the suite asks of the operating system and the C library. The rest of it is portable Python.

`linux/` and `windows/` have the same files, with the same names in them.
"""

import sys

from urcts.system.interrupts import termination_interrupts as termination_interrupts
from urcts.system.interrupts import uninterrupted as uninterrupted

if sys.platform == "win32":
    from urcts.system.windows.crashes import *
    from urcts.system.windows.files import *
    from urcts.system.windows.libraries import *
    from urcts.system.windows.memory import *
    from urcts.system.windows.processes import *
else:
    from urcts.system.linux.crashes import *
    from urcts.system.linux.files import *
    from urcts.system.linux.libraries import *
    from urcts.system.linux.memory import *
    from urcts.system.linux.processes import *
