"""Failing programs as files. `python -m conformance.generated.saved FILE...` says why one is invalid."""

import os
import re
import sys
from pathlib import Path

import msgspec

from conformance.generated.program import Data, Program, mistake
from urcts.errors import UsageError
from urcts.results.text import line
from urcts.runner.fuzz_run import REPLAY_VARIABLE

RULE = "PROG, Queue and Enqueue: commands keep the order of their queues and events, and do what each says"
FOLDER = Path(__file__).with_name("findings")


class Unreadable(UsageError):
    """A file that is no saved program."""


class FailingProgram(Data):
    #: What went wrong when it was found.
    symptom: str
    #: An entry point and traits. Where this case is a known deviation, other programs leave out such calls.
    avoid: list[str]
    program: Program

    def encoded(self):
        """A line for each allocation and step."""
        text = msgspec.json.format(msgspec.json.encode(self), indent=0).decode()
        return (
            re.sub(r' ?(\{"(?:op|kind)"|"(?:avoid|program|queues|steps)":)', r"\n  \1", text).encode() + b"\n"
        )


def shipped():
    return sorted(FOLDER.glob("*.json"))


def replayed():
    """The files that `urcts explore --replay` was given."""
    return [Path(name) for name in os.environ.get(REPLAY_VARIABLE, "").splitlines()]


def case_id(name, backend):
    return f"conformance/generated/test_programs.py::test_saved[{name}-{backend}]"


def load(file):
    try:
        failing = msgspec.json.decode(file.read_bytes(), type=FailingProgram)
        why = mistake(failing.program)
    except OSError as error:
        why = error.strerror
    except (ValueError, msgspec.DecodeError) as error:
        why = str(error)
    if not re.fullmatch(r"[\w-]+", file.stem, re.ASCII):
        why = "its name becomes a case's id, so it may hold only letters, digits, '-' and '_'"
    if why:
        raise Unreadable(line(f"{file} is no saved program: {why}"))
    return failing


if __name__ == "__main__":
    try:
        for name in sys.argv[1:]:
            load(Path(name))
    except Unreadable as refusal:
        sys.exit(str(refusal))
