"""`python -m urcts.runner.child START MODULE` is a child process, which that module's `serve` runs."""

import importlib
import sys

from urcts.loading import loading

if __name__ == "__main__":
    with loading():
        module = importlib.import_module(sys.argv[2])
    sys.exit(module.serve())
