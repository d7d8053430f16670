"""Scores and causes from run to run, in a file small enough for CI to keep. docs/score.md describes it."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from urcts.errors import UsageError
from urcts.paths import write_atomically
from urcts.results.causes import Cause
from urcts.results.score import Standing
from urcts.results.text import line

FORMAT = 1
#: For each device. The run in which a cause first appeared is kept for as long as the cause is.
MOST_RUNS = 365
#: So many of the latest also keep the score of each area, which takes ten times the room.
MOST_RUNS_BY_AREA = 30


class Point(Struct, omit_defaults=True):
    """One run on one device."""

    #: ISO 8601, UTC. It identifies the run.
    started: str
    #: Which build of UR it ran on.
    runtime: str
    #: The scores. None if the run gave none.
    core: float | None
    experimental: float | None
    #: The run's page in CI.
    url: str = ""
    #: By names such as `core/usm`.
    areas: dict[str, float] = {}


class Track(Struct):
    """One device."""

    #: Oldest first.
    runs: list[Point] = []
    #: When the first and the last run that showed a cause started, by its key or by a failure's signature.
    seen: dict[str, tuple[str, str]] = {}

    def add(self, point: Point, causes: Iterable[Cause]) -> None:
        """In any order. A run that is added again counts once."""
        runs = {each.started: each for each in self.runs}
        point.url = point.url or runs.get(point.started, point).url
        runs[point.started] = point
        for cause in causes:
            for name in _names(cause, with_signatures=not cause.example.failure.deviation):
                first, last = self.seen.get(name, (point.started, point.started))
                self.seen[name] = min(first, point.started), max(last, point.started)
        recent = sorted(runs)[-MOST_RUNS:]
        self.seen = {name: span for name, span in self.seen.items() if span[1] >= recent[0]}
        kept = {*recent, *(first for first, _ in self.seen.values())}
        self.runs = [runs[started] for started in sorted(kept.intersection(runs))]
        for old in self.runs[:-MOST_RUNS_BY_AREA]:
            old.areas = {}

    def first_run_with(self, cause: Cause) -> Point | None:
        firsts = {self.seen[name][0] for name in _names(cause, with_signatures=True) if name in self.seen}
        return next((point for point in self.runs if point.started in firsts), None)

    def before(self, started: str) -> list[Point]:
        return [point for point in self.runs if point.started < started]


def _names(cause: Cause, with_signatures: bool) -> set[str]:
    """A cause's key changes when it gets an entry or joins another. Its failures' signatures do not."""
    signatures = {each.signature for each in cause.findings} if with_signatures else set()
    return {cause.key, *(hashlib.sha256(ascii(tuple(each)).encode()).hexdigest()[:10] for each in signatures)}


def point_of(started: str, runtime: str, standing: Standing, url: str) -> Point:
    areas = {
        f"{name}/{line(area)}": score.percent
        for name, part in [("core", standing.core), ("experimental", standing.experimental)]
        for area, score in part.areas.items()
        if score.percent is not None
    }
    return Point(
        started, runtime, standing.core.score.percent, standing.experimental.score.percent, url, areas
    )


class History(Struct):
    urcts_history: int
    #: By the device's name.
    devices: dict[str, Track] = {}


class _Header(Struct):
    urcts_history: int


def load(path: Path | None) -> History:
    """A file that does not exist yet, or is empty, starts a new history."""
    data = path.read_bytes() if path and path.exists() else b""
    try:
        text = data.decode(json.detect_encoding(data))
        if not text.strip():
            return History(FORMAT)
        version = msgspec.json.decode(text, type=_Header).urcts_history
        if version != FORMAT:
            raise UsageError(f"{path}: its format is {version}, and this urcts reads {FORMAT}; upgrade urcts")
        history = msgspec.json.decode(text, type=History)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UsageError(
            f"{path}: damaged, or not a history of urcts ({line(str(error), 200)}). "
            "It is left as it is; remove it to start a new history."
        ) from None
    for track in history.devices.values():
        track.runs.sort(key=lambda point: point.started)
    return history


def save(history: History, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, msgspec.json.encode(history) + b"\n")
