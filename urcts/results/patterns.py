"""The patterns of `adapters.toml`: text in which only `*` is special, and ranges of versions."""

import operator
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from urcts.results.model import Runtime

#: Stands for a release's number in a build that is no known release.
UNRELEASED = "unreleased"

_BOUND = re.compile(r"\s*(<=|>=|<|>)\s*([0-9]{1,9}(?:\.[0-9]{1,9})*)\s*")
_RELEASE = re.compile(r"(!= *)?[\w.*+-]+")
_WHOLE_WORD = re.compile(r"(?<![\w*])\w+(?![\w*])")
_FEW = 500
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
        candidates = self._values[start:end]
        if len(candidates) > _FEW:
            holders = [self._by_word.get(word, []) for word in _WHOLE_WORD.findall(pattern)]
            candidates = min([candidates, *holders], key=len)
        longest = max(parts[1:], key=len, default="")
        return [value for value in candidates if longest in value and matches(pattern, value)]

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        """For patterns such as `*::test_name[*`, whose beginning rules nothing out."""
        holders = defaultdict(list)
        for value in self._values:
            for word in set(_WHOLE_WORD.findall(value.replace("*", " "))):
                holders[word].append(value)
        return holders


def is_valid_release(term: str) -> bool:
    return all(_BOUND.fullmatch(part) or _RELEASE.fullmatch(part.strip()) for part in term.split(","))


def release_numbers(release: str) -> tuple[int, ...]:
    """What releases sort by. A build that is no known release comes last."""
    return tuple(map(int, re.findall("[0-9]{1,9}", release))) or (10**9,)


def matches_release(term: str, runtime: Runtime | None) -> bool:
    """A term is bounds, patterns and `!=` patterns, joined by commas. All of them must hold."""
    release, *ids = (runtime.release, runtime.id, runtime.header_id or runtime.id) if runtime else ("",)
    return all(_holds(part.strip(), release, [release or UNRELEASED, *ids]) for part in term.split(","))


def matches_driver(term: str, version: str) -> bool:
    """A pattern, or bounds joined by commas."""
    parts = term.split(",")
    if all(map(_BOUND.fullmatch, parts)):
        return all(_holds(part, version, []) for part in parts)
    return matches(term, version)


def _holds(part: str, version: str, names: list[str]) -> bool:
    if part.startswith("!="):
        return not _holds(part[2:].strip(), version, names)
    if found := _BOUND.fullmatch(part):
        bound = release_numbers(found[2])
        padded = release_numbers(version) + (0,) * len(bound)
        return bool(_COMPARISONS[found[1]](padded[: len(bound)], bound))
    return any(matches(part, name) for name in names)
