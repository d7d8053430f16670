"""Turns what a sanitizer has printed into failures."""

import re
from collections.abc import Collection, Iterator

from urcts.results.model import Frame
from urcts.runner import evidence, stacks
from urcts.runtime.recorder import RawStep

_START = r"(?:==\d+==ERROR: |WARNING: Thread|[^\n]*: runtime error: )"
_REPORT = re.compile(rf"^{_START}(?!Leak).*?^SUMMARY: (\w+Sanitizer): (data race|[\w-]+)[^\n]*", re.M | re.S)
_LEAK = re.compile(r"^Direct leak of .*\n(?: +#.*\n)+", re.M)
_STACK = re.compile(r"(?:^ +#.*\n)+", re.M)
#: As `urcts.runtime.sanitizers` has them printed.
_FRAME = re.compile(r"^ +#\d+ (.*) at (.*):(\d+) in (.*)$", re.M)
_LONGEST = 6000


def _frames(stack: str) -> list[Frame]:
    return stacks.below_python(
        stacks.frame(library, function, file, int(line))
        for function, file, line, library in _FRAME.findall(stack)
    )


def _without_python(report: str) -> str:
    def shortened(stack: re.Match[str]) -> str:
        return "".join(stack[0].splitlines(keepends=True)[: len(_frames(stack[0])) or 3])

    return _STACK.sub(shortened, report)


def _reports(output: str) -> Iterator[tuple[str, str]]:
    for found in _REPORT.finditer(output):
        yield f"{found[1]}: {found[2]}", found[0]
    for text in _LEAK.findall(output):
        yield "LeakSanitizer: leak", text


def failures(output: str, entry_points: Collection[str]) -> list[RawStep]:
    """One for each symptom. Memory that is lost, but not allocated in a UR call, is CPython's or a tool's."""
    found: dict[str, RawStep] = {}
    for kind, text in _reports(output):
        frames = [_frames(stack) for stack in _STACK.findall(text)] or [[]]
        function = stacks.outermost(frames[0], entry_points)
        if function or not kind.startswith("Leak"):
            symptom = f"{kind} in {function}" if function else f"{kind} outside any call"
            step = evidence.failure(symptom, _without_python(text)[:_LONGEST], stack=frames[0])
            found.setdefault(symptom, step)
    return list(found.values())
