"""The patterns of `adapters.toml`: text in which only `*` is special, and ranges of releases."""

import operator
import re
from bisect import bisect_left
from collections.abc import Iterable

from urcts.results.model import Runtime

_BOUND = re.compile(r"\s*(<=|>=|<|>)\s*([0-9]{1,9}(?:\.[0-9]{1,9})*)\s*")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def matches(pattern: str, value: str) -> bool:
    """Never backtracks, so no pattern is slow."""
    if "*" not in pattern:
        return pattern == value
    first, *middle, last = pattern.split("*")
    position, end = len(first), len(value) - len(last)
    if position > end or not value.startswith(first) or not value.endswith(last):
        return False
    for part in middle:
        position = value.find(part, position, end)
        if position < 0:
            return False
        position += len(part)
    return True


def matches_any(patterns: Iterable[str], value: str) -> bool:
    return any(matches(pattern, value) for pattern in patterns)


class Index:
    """Finds the values that a pattern matches without trying it on each."""

    def __init__(self, values: Iterable[str]) -> None:
        self._values = sorted(set(values))

    def matching(self, pattern: str) -> list[str]:
        parts = pattern.split("*")
        start = bisect_left(self._values, parts[0])
        end = start + 1 if len(parts) == 1 else bisect_left(self._values, parts[0] + "\U0010ffff", start)
        longest = max(parts[1:], key=len, default="")
        return [value for value in self._values[start:end] if longest in value and matches(pattern, value)]


def is_range(term: str) -> bool:
    return term.lstrip().startswith(("<", ">", "=", "!", "~"))


def is_valid_range(term: str) -> bool:
    return all(_BOUND.fullmatch(bound) for bound in term.split(","))


def release_numbers(release: str) -> tuple[int, ...]:
    """What releases sort by. A build that is no known release comes last."""
    return tuple(map(int, re.findall("[0-9]{1,9}", release))) or (10**9,)


def matches_release(term: str, runtime: Runtime | None) -> bool:
    release, identity = (runtime.release, runtime.id) if runtime else ("", "")
    if not is_range(term):
        return matches(term, release) or matches(term, identity)
    numbers = release_numbers(release)
    for comparison, version in _BOUND.findall(term):
        bound = release_numbers(version)
        if not _COMPARISONS[comparison]((numbers + (0,) * len(bound))[: len(bound)], bound):
            return False
    return True
