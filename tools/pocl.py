"""Runs the suite on two devices of pocl, a second real OpenCL driver. Other arguments go to `urcts run`."""

import argparse
import os
import sys
from pathlib import Path

from tools.conda import prefix_with
from urcts.cache import cache_folder
from urcts.errors import NoRuntimeError, UrctsError
from urcts.runtime.locate import locate

PACKAGE = "pocl-cpu=7.1"


def intel_driver(runtime: Path | None) -> Path:
    """The OpenCL driver that comes with this runtime, or with the embedded one."""
    driver = Path(locate(runtime).loader).with_name("libintelocl.so")
    if not driver.is_file():
        raise NoRuntimeError(f"--with-intel: there is no {driver}")
    return driver


def environment(beside: Path | None = None) -> dict[str, str]:
    """The variables that make pocl's two devices the only OpenCL ones, or put them beside another driver.

    The first call installs pocl.
    """
    return {
        "OCL_ICD_VENDORS": str(prefix_with(PACKAGE) / "etc/OpenCL/vendors"),
        **({"OCL_ICD_FILENAMES": str(beside)} if beside else {}),
        "POCL_DEVICES": "cpu cpu",
        "POCL_CACHE_DIR": str(cache_folder() / "pocl"),
        # Otherwise each new work-group size compiles and links its kernel again.
        "POCL_WORK_GROUP_SPECIALIZATION": "0",
        "POCL_WORK_GROUP_METHOD": "loops",
        "POCL_LLVM_VERIFY": "0",
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--with-intel", action="store_true", help="also load the runtime's own CPU driver")
    parser.add_argument("--runtime", type=Path, metavar="DIR")
    parser.add_argument("--command", default="run", help="another urcts command, such as explore or devices")
    options, rest = parser.parse_known_args()
    try:
        variables = environment(intel_driver(options.runtime) if options.with_intel else None)
    except UrctsError as error:
        print(f"urcts: {error}", file=sys.stderr)
        return error.exit_code
    runtime = ["--runtime", str(options.runtime)] if options.runtime else []
    command = [sys.executable, "-m", "urcts", options.command, "--backend", "opencl", *runtime, *rest]
    inherited = {name: value for name, value in os.environ.items() if name != "OCL_ICD_FILENAMES"}
    os.execve(sys.executable, command, {**inherited, **variables})


if __name__ == "__main__":
    sys.exit(main())
