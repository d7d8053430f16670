"""Runs the cases in which each driver call fails in turn. Other arguments go to `urcts run`."""

import argparse
import os
import sys

from tools.failing import build
from urcts.errors import UrctsError
from urcts.paths import SUITE

#: Freed memory is overwritten at once, so that a use of it shows in the trial that is to blame.
_POISON_THE_HEAP = "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0"
#: One device of each adapter. The stand-in's second is like its first.
_DEVICES = {"opencl": [], "level_zero": ["level_zero-urcts-stand-in-0", "level_zero_v2-urcts-stand-in-0"]}


def prepare(backend: str, given: list[str]) -> tuple[dict[str, str], list[str]]:
    """The environment, and the arguments of `urcts run`. What the user has `given` comes last, and wins."""
    environment = build.opencl() if backend == "opencl" else build.level_zero()
    if backend != "opencl":  # every process would start OpenCL's driver for nothing
        environment["OCL_ICD_VENDORS"] = os.devnull
    tunables = filter(None, [_POISON_THE_HEAP, os.environ.get("GLIBC_TUNABLES")])
    arguments = [f"--backend={backend}", f"--emulated={backend}", "--out=reports/failing"]
    arguments += ["--timeout=600", "--max-crashes=0", "-o", "python_files=test_failing_driver.py"]
    if not any(word.startswith("--device") for word in given):
        arguments += [f"--device={slug}" for slug in _DEVICES[backend]]
    if not any(word.startswith("conformance/") for word in given if not word.endswith(("]", "*"))):
        arguments.append(str(SUITE / "conformance"))  # naming it marks the run as a part of the suite
    return {**environment, "GLIBC_TUNABLES": ":".join(tunables)}, [*arguments, *given]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--backend", choices=sorted(_DEVICES), default="opencl")
    options, rest = parser.parse_known_args()
    try:
        environment, arguments = prepare(options.backend, rest)
    except UrctsError as error:
        print(f"urcts: {error}", file=sys.stderr)
        return error.exit_code
    command = [sys.executable, "-m", "urcts", "run", *arguments]
    os.execve(sys.executable, command, {**os.environ, **environment})


if __name__ == "__main__":
    sys.exit(main())
