"""What the gate concludes."""

from dataclasses import astuple, dataclass, field
from typing import Literal

from urcts.results.acceptance import gating
from urcts.results.causes import Cause
from urcts.results.model import Case, Device

ProblemKind = Literal[
    "unexpected",
    "empty",
    "incomplete",
    "missing_shards",
    "missing_feature",
    "fixed",
    "regressed",
    "absent",
    "untriaged",
]
StaleKind = Literal["fixed", "unmatched_entry", "unmatched_pattern", "not_applied"]


@dataclass
class Problem:
    """One reason why the gate fails."""

    #: Empty if it concerns the whole run.
    adapter: str
    kind: ProblemKind
    text: str
    #: The slug, if it concerns one device.
    device: str = ""
    #: The cases that show it.
    cases: list[Case] = field(default_factory=list)
    #: For failures that no entry accepts. Its example is in the first case.
    cause: Cause | None = None


@dataclass
class Stale:
    """An entry of `adapters.toml` that needs an edit. Only `fixed` fails the gate."""

    id: str
    kind: StaleKind
    text: str


@dataclass
class Counts:
    """Each case is in exactly one."""

    passed: int = 0
    layer_answers: int = 0
    known_deviations: int = 0
    failed_shoulds: int = 0
    unexpected: int = 0
    unsupported: int = 0
    skipped: int = 0
    not_run: int = 0

    @property
    def total(self) -> int:
        return sum(astuple(self))

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*map(sum, zip(astuple(self), astuple(other), strict=True)))


def outcome(case: Case) -> str:
    """The field of `Counts` that a judged case belongs to."""
    if case.status == "not_run":
        return "not_run"
    if not case.expected:
        return "unexpected"
    if gating(case):
        return "known_deviations"
    if case.status == "passed" and case.layer_only:
        return "layer_answers"
    return "failed_shoulds" if case.status == "failed" else case.status


@dataclass
class DeviceVerdict:
    device: Device
    passed: bool
    core: Counts
    experimental: Counts

    @property
    def counts(self) -> Counts:
        return self.core + self.experimental


@dataclass
class AdapterVerdict:
    name: str
    passed: bool
    devices: list[DeviceVerdict]

    @property
    def emulated(self) -> bool:
        """No device of it was real, so a pass says nothing of hardware."""
        return bool(self.devices) and all(each.device.emulated for each in self.devices)

    @property
    def core(self) -> Counts:
        return sum((each.core for each in self.devices), Counts())

    @property
    def experimental(self) -> Counts:
        return sum((each.experimental for each in self.devices), Counts())

    @property
    def counts(self) -> Counts:
        return self.core + self.experimental


@dataclass
class Verdict:
    problems: list[Problem]
    #: By the adapter's name.
    adapters: dict[str, AdapterVerdict]
    #: By slug.
    devices: dict[str, DeviceVerdict]
    stale: list[Stale]
    #: The ids of untriaged entries that accepted a failure.
    untriaged: list[str]
    #: The cases for which an entry is called fixed.
    unshown: list[Case]

    @property
    def passed(self) -> bool:
        return not self.problems

    @property
    def exit_code(self) -> int:
        if any(problem.kind == "absent" for problem in self.problems):
            return 3
        return 0 if self.passed else 1
