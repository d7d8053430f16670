"""Fills a case from what its process recorded, printed and died of."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from urcts import system
from urcts.results.model import Case, Failure, Frame, Status
from urcts.runner.plan import Outcome
from urcts.runtime.recorder import RawStep
from urcts.runtime.trace import calls_in_progress, name_steps

_OUTPUT_KEPT = 16 << 10

#: What a process was doing when it died, and how a symptom says that if no call was in progress.
Phase = Literal["loading", "running", "exiting"]
_PLACES = {"loading": "while loading", "running": "between calls", "exiting": "at exit"}


def as_text(printed: bytes) -> str:
    """Whatever its bytes, and with the same line ends on every system."""
    return printed.decode(errors="backslashreplace").replace("\r\n", "\n")


def read_output(file: Path) -> str:
    """The end of what a process printed."""
    try:
        with file.open("rb") as opened:
            opened.seek(max(0, opened.seek(0, os.SEEK_END) - _OUTPUT_KEPT))
            return as_text(opened.read())
    except FileNotFoundError:
        return ""


def failure(
    symptom: str, detail: str = "", check: dict[str, Any] | None = None, stack: Sequence[Frame] = ()
) -> RawStep:
    """The step for a failure that no check of a test recorded."""
    return {
        "op": "failure",
        "symptom": symptom,
        "detail": detail,
        "level": "must",
        "where": "",
        "check": check,
        "stack": msgspec.to_builtins(list(stack)),
    }


def death(
    steps: list[RawStep], exit_status: int | None, phase: Phase = "running", function: str | None = None
) -> tuple[Status, RawStep]:
    """The status and failure step for a process that died, or, with no exit status, that hung.

    Of the calls in progress it is put down to `function`, which the stack shows, or else to the latest.
    """
    function = function or next(reversed(calls_in_progress(steps)), None)
    if phase == "loading" and any(step["op"] == "call" for step in steps):
        phase = "running"
    place = f"in {function}" if function else _PLACES[phase]
    status: Status = "timed_out" if exit_status is None else "crashed"
    cause, exception = ("timed out", "") if exit_status is None else system.cause_of_death(exit_status)
    last = [step["fn"] for step in steps if step["op"] == "call"][-5:]
    detail = "\n".join(filter(None, [exception, f"last calls: {', '.join(last)}" if last else ""]))
    check = {"kind": "death", "hangs": exit_status is None, "at_exit": phase == "exiting" and not function}
    return status, failure(f"{cause} {place}", detail, check)


def called(steps: list[RawStep]) -> dict[str, list[str]]:
    """The functions that a dead process had entered, with their results."""
    names = {step["id"]: step["fn"] for step in steps if step["op"] == "call"}
    results: dict[str, set[str]] = {name: set() for name in names.values()}
    for step in steps:
        if step["op"] == "return" and step["id"] in names:
            results[names[step["id"]]].add(step["result"])
    return {name: sorted(codes) for name, codes in results.items()}


def _text(value: str) -> str:
    return value.encode(errors="backslashreplace").decode()


def with_evidence(case: Case, status: Status, steps: list[RawStep], output: str) -> Outcome:
    """Complete a case that did not pass."""
    case.status = status
    case.failures = [
        Failure(
            _text(step["symptom"]),
            _text(step["detail"]),
            step["level"],
            step["where"],
            size=step.get("size", {}),
            when=step.get("when"),
            status=step.get("status"),
            stack=msgspec.convert(step.get("stack", []), list[Frame]),
        )
        for step in steps
        if step["op"] == "failure"
    ]
    symptoms = [failure.text for failure in case.failures]
    more = f"; and {len(symptoms) - 3} more" if len(symptoms) > 3 else ""
    case.message = "; ".join(symptoms[:3]) + more
    case.called = case.called or called(steps)
    case.output = output
    case.trace, blobs = name_steps(steps)
    failed = enumerate(step for step in steps if step["op"] == "failure")
    requests = {str(index): step["watch"]["request"] for index, step in failed if "watch" in step}
    return Outcome(case, blobs, requests=requests)
