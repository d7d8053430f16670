"""Builds a stand-in driver and runs the suite over it. Other arguments go to `urcts run`."""

import argparse
import os
import sys
from pathlib import Path

from standins import capture
from standins.hip import build as hip
from standins.level_zero import build as level_zero
from tools.conda import prefix_with
from urcts.cache import cache_folder
from urcts.errors import UrctsError, UsageError


def prepare(options):
    """The environment, and the arguments that select the stand-in's devices."""
    folder = cache_folder() / "stand-ins" / options.backend
    runtime = ["--runtime", str(options.runtime)] if options.runtime else []
    if options.model and (options.capture or options.backend != "level_zero"):
        raise UsageError("--model chooses the GPU that the Level Zero stand-in presents")
    if options.capture:
        if options.backend != "level_zero":
            raise UsageError("--capture is a mode of Intel's Level Zero driver")
        environment, arguments = capture.prepare(folder / "capture", prefix_with("level-zero=1.29.0"))
        return environment, arguments + runtime
    if options.backend == "hip" and not runtime:
        raise UsageError("no release ships the HIP adapter: name a build that has it with --runtime DIR")
    environment = hip.build(folder) if options.backend == "hip" else level_zero.build(folder)
    if options.model:
        environment["URCTS_STANDIN_MODEL"] = options.model
    return environment, ["--backend", options.backend, *runtime]


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--backend", choices=["level_zero", "hip"], default="level_zero")
    parser.add_argument("--runtime", type=Path, metavar="DIR")
    parser.add_argument(
        "--capture", action="store_true", help="use Intel's own driver, which executes nothing"
    )
    parser.add_argument("--model", choices=level_zero.MODELS, help="the GPU and driver to present")
    parser.add_argument("--command", default="run", help="another urcts command, such as explore or devices")
    options, rest = parser.parse_known_args()
    try:
        environment, arguments = prepare(options)
    except UrctsError as error:
        print(f"urcts: {error}", file=sys.stderr)
        return error.exit_code
    command = [sys.executable, "-m", "urcts", options.command, *arguments, *rest]
    os.execve(sys.executable, command, {**os.environ, **environment})


if __name__ == "__main__":
    sys.exit(main())
