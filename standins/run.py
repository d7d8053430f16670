"""Builds a stand-in driver and runs the suite over it. Other arguments go to `urcts run`."""

import argparse
import os
import sys
from pathlib import Path

from standins import capture
from standins.cuda import build as cuda
from standins.hip import build as hip
from standins.level_zero import build as level_zero
from urcts.cache import cache_folder
from urcts.errors import UrctsError, UsageError

#: What each stand-in can present. "twice" is one card as two devices.
MODELS = {"level_zero": level_zero.MODELS, "hip": ("twice",), "cuda": ("twice",)}


def environment(options: argparse.Namespace) -> dict[str, str]:
    """Build the stand-in, and give the variables of a process that runs over it."""
    backend, model = options.backend, options.model
    folder = cache_folder() / "stand-ins" / backend
    if options.capture:
        return (capture.opencl if backend == "opencl" else capture.level_zero)(folder / "capture")
    if backend == "level_zero":
        return level_zero.build(folder) | ({"URCTS_STANDIN_MODEL": model} if model else {})
    if backend == "cuda":
        return cuda.build(folder)
    variables = hip.build(folder)
    return variables | (cuda.build(folder / "twice", variables["LD_LIBRARY_PATH"]) if model else {})


def selection(options: argparse.Namespace) -> list[str]:
    """The arguments of `urcts` that select the stand-in's devices."""
    backend, model = options.backend, options.model
    arguments = [f"--backend={backend}", *(["--runtime", str(options.runtime)] if options.runtime else [])]
    if options.capture:
        if backend not in capture.DEVICES or model:
            raise UsageError(
                "--capture is a mode of Intel's Level Zero and OpenCL drivers, and has no models"
            )
        arguments.append(f"--emulated={backend}")
        if options.command == "run":
            arguments += [f"--device={capture.DEVICES[backend]}", "--no-execution"]
        return arguments
    if backend not in MODELS:
        raise UsageError(f"{backend} has no stand-in. For Intel's GPU driver with no GPU, add --capture")
    if model and model not in MODELS[backend]:
        raise UsageError(f"the models of the {backend} stand-in are: {', '.join(MODELS[backend])}")
    if backend != "level_zero" and not options.runtime:
        raise UsageError(
            f"no release ships the {backend.upper()} adapter: name a build that has it with --runtime DIR"
        )
    return arguments


def parser() -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    made.add_argument("--backend", choices=sorted({*MODELS, *capture.DEVICES}), default="level_zero")
    made.add_argument("--runtime", type=Path, metavar="DIR")
    made.add_argument("--capture", action="store_true", help="use Intel's own driver, which executes nothing")
    made.add_argument("--model", help="what to present: integrated or older for level_zero, twice for hip")
    made.add_argument("--command", default="run", help="another urcts command, such as explore or devices")
    return made


def main() -> int:
    options, rest = parser().parse_known_args()
    try:
        arguments, variables = selection(options), environment(options)
    except UrctsError as error:
        print(f"urcts: {error}", file=sys.stderr)
        return error.exit_code
    command = [sys.executable, "-m", "urcts", options.command, *arguments, *rest]
    os.execve(sys.executable, command, {**os.environ, **variables})


if __name__ == "__main__":
    sys.exit(main())
