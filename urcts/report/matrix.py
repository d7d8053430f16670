"""All that one report shows: the runs, those that are missing, and what came before them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from urcts.report.runs import Placed, Run, place
from urcts.results import history
from urcts.results.causes import Cause
from urcts.results.expectations import Expectations
from urcts.results.history import History, Point, Track
from urcts.results.text import line


class Since(NamedTuple):
    """The first run that showed a cause on a device."""

    run: Point
    #: That is the run of this report.
    is_now: bool
    #: No earlier run of the whole suite is known, so the cause may be older.
    or_earlier: bool

    @property
    def text(self) -> str:
        if self.is_now:
            return "in this run"
        when = f"{self.run.started[:16].replace('T', ' ')} UTC"
        return f"in the run of {when} ({self.run.runtime})" + " or before" * self.or_earlier


@dataclass
class Matrix:
    runs: list[Run]
    expectations: Expectations
    #: Why each run that should be here is not. Any fails the gate.
    missing: list[str] = field(default_factory=list)
    history: History = field(default_factory=lambda: History(history.FORMAT))

    @cached_property
    def placed(self) -> list[Placed]:
        return place(self.runs)

    @property
    def passed(self) -> bool:
        return not self.missing and all(run.verdict.passed for run in self.runs)

    @cached_property
    def _shared_slugs(self) -> set[str]:
        counts = Counter(each.column.device.slug for each in self.placed)
        return {slug for slug, count in counts.items() if count > 1}

    def _name(self, placed: Placed) -> str:
        """A device's history goes on from build to build, unless this report has several side by side."""
        device = placed.column.device
        release = f" {placed.release}" * (device.slug in self._shared_slugs)
        return line(device.slug + release) + " (emulated)" * device.emulated

    def record(self, columns: Sequence[Placed], url: str = "") -> None:
        """Add these columns, its own or an earlier run's, to the history."""
        for each in columns:
            if started := each.run.results.started:
                point = history.point_of(line(started), line(each.release), each.scored.standing, line(url))
                self.history.devices.setdefault(self._name(each), Track()).add(point, each.causes)

    def earlier(self, placed: Placed) -> list[Point]:
        """The runs on this device before this one, oldest first."""
        track = self.history.devices.get(self._name(placed))
        return track.before(placed.run.results.started) if track else []

    def since(self, placed: Placed, cause: Cause) -> Since | None:
        """None if no earlier run on the device could have shown it."""
        track, started = self.history.devices.get(self._name(placed)), placed.run.results.started
        if not track or not (first := track.first_run_with(cause)):
            return None
        is_now = first.started >= started
        or_earlier = all(point.core is None for point in track.before(first.started))
        return None if is_now and or_earlier else Since(first, is_now, or_earlier)
