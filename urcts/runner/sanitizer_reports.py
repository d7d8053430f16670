"""Turns what a sanitizer has printed into failures."""

import re
from collections.abc import Collection, Iterator

from urcts.results.model import Frame
from urcts.runner import evidence, stacks
from urcts.runtime.recorder import RawStep

_START = r"(?:==\d+==ERROR: |WARNING: Thread|[^\n]*: runtime error: )"
_REPORT = re.compile(rf"^{_START}(?!Leak).*?^SUMMARY: (\w+Sanitizer): (data race|[\w-]+)[^\n]*", re.M | re.S)
_LEAK = re.compile(r"^(Direct|Indirect) leak of (\d+) \S+ in (\d+) .*\n(?: +#.*\n)+", re.M)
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


def _place(report: str, entry_points: Collection[str]) -> tuple[str | None, list[Frame]]:
    """The UR call in its first stack, and that stack."""
    frames = next(map(_frames, _STACK.findall(report)), [])
    return stacks.outermost(frames, entry_points), frames


def _leaks(output: str, entry_points: Collection[str]) -> Iterator[tuple[str, str]]:
    """Memory that is lost, but was not allocated in a UR call, is CPython's or a tool's.

    What another lost block points to is only a consequence. If all are such, they keep each other alive,
    and the largest object stands for them.
    """
    by_kind: dict[str, dict[str, str]] = {"Direct": {}, "Indirect": {}}
    for found in sorted(_LEAK.finditer(output), key=lambda each: -int(each[2]) / int(each[3])):
        if function := _place(found[0], entry_points)[0]:
            by_kind[found[1]].setdefault(function, found[0])
    direct, indirect = by_kind.values()
    for function, text in direct.items():
        yield f"LeakSanitizer: leak in {function}", text
    if indirect and not direct:
        symptom = f"LeakSanitizer: a cycle keeps what was made in {next(iter(indirect))}"
        yield symptom, "\n".join(indirect.values())


def _errors(output: str, entry_points: Collection[str]) -> Iterator[tuple[str, str]]:
    for found in _REPORT.finditer(output):
        function = _place(found[0], entry_points)[0]
        yield f"{found[1]}: {found[2]} " + (f"in {function}" if function else "outside any call"), found[0]


def failures(output: str, entry_points: Collection[str]) -> list[RawStep]:
    """One for each symptom."""
    found: dict[str, RawStep] = {}
    for symptom, text in [*_errors(output, entry_points), *_leaks(output, entry_points)]:
        stack = _place(text, entry_points)[1]
        found.setdefault(symptom, evidence.failure(symptom, _without_python(text)[:_LONGEST], stack=stack))
    return list(found.values())
