"""Intel's own GPU driver with no GPU: in capture mode it compiles and links, and executes nothing."""

import ctypes
import os
from pathlib import Path

from tools.conda import prefix_with
from urcts.errors import NoRuntimeError

#: Their ids. Level Zero's is the v1 adapter's: v2 cannot create a context on Debian 12's driver.
DEVICES = {"level_zero": "level_zero-intel-graphics-0xff20", "opencl": "opencl-intel-graphics-0xff20"}
#: From conda-forge, since the adapter crashes on Debian 12's.
_LOADER = "level-zero=1.29.0"
_OPENCL_DRIVER = Path("/etc/OpenCL/vendors/intel.icd")
_NO_DRIVER = "Capture mode needs Intel's driver: install intel-opencl-icd."


def level_zero(scratch: Path) -> dict[str, str]:
    """The environment of a run over the driver of `intel-opencl-icd`, which writes its file in `scratch`."""
    try:
        ctypes.CDLL("libze_intel_gpu.so.1")
    except OSError as error:
        raise NoRuntimeError(f"{_NO_DRIVER} {error}") from None
    search_path = filter(None, [str(prefix_with(_LOADER) / "lib"), os.environ.get("LD_LIBRARY_PATH")])
    scratch.mkdir(parents=True, exist_ok=True)
    return {
        "LD_LIBRARY_PATH": os.pathsep.join(search_path),
        "NEOReadDebugKeys": "1",
        # 1 writes commands to a file. Never use another value: 2 opens a network connection.
        "SetCommandStreamReceiver": "1",
        "ProductFamilyOverride": "tgllp",
        "AUBDumpCaptureFileName": str(scratch.resolve() / "commands.aub"),
    }


def opencl(scratch: Path) -> dict[str, str]:
    """The same, with that package's OpenCL driver as the only one. UR starts Level Zero's beside it."""
    if not _OPENCL_DRIVER.is_file():
        raise NoRuntimeError(f"{_NO_DRIVER} There is no {_OPENCL_DRIVER}")
    driver = _OPENCL_DRIVER.read_text().strip()
    return {"OCL_ICD_FILENAMES": driver, "OCL_ICD_VENDORS": os.devnull, **level_zero(scratch)}
