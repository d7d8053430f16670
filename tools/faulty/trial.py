"""Tries one fault on the cases that are likeliest to see it, and says whether any did."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from tools.faulty.faults import Fault
from urcts.results.model import Case, Results

CAUGHT, SURVIVED, NEVER_TRIGGERED, NO_DEVICE = "caught", "survived", "never triggered", "needs two devices"
#: How far to look: the cases that check a function of the fault, also those that call it, or all.
DEPTHS = {"checkers": 1, "callers": 2, "all": 3}


@dataclass
class Verdict:
    outcome: str
    #: The first case that caught the fault, with its symptom.
    witness: str = ""


def _test_of(case: Case) -> str:
    return case.id.partition("[")[0]


class Baseline:
    """A faithful run: which cases can be witnesses, and what each of them calls."""

    def __init__(self, results: Results) -> None:
        self.unexpected = {case.id for case in results.cases if not case.expected}
        self.cases = [
            case for case in results.cases if case.id not in self.unexpected and case.area != "process"
        ]
        platforms = Counter((device.adapter, device.platform) for device in results.devices)
        self.has_two_devices = any(count > 1 for count in platforms.values())
        #: The tests that caught the same fault in other entry points.
        self._proven: set[tuple[str, str]] = set()

    def note_catch(self, fault: Fault, case: Case) -> None:
        self._proven.add((fault.name.partition(":")[0], _test_of(case)))

    def suspects(self, fault: Fault, depth: int) -> list[Case]:
        """Likeliest first. Each depth adds to the last: see `DEPTHS`."""
        family, _, target = fault.name.partition(":")
        query = fault.hooks[0].query
        name = query.short if query else target
        involved = {hook.function for hook in fault.hooks}

        def stage(case: Case) -> int:
            calls = fault.entry_points[0] in case.called
            checked = involved if calls else set(fault.entry_points)
            return 1 if checked.intersection(case.entry_points) else 2 if calls else 3

        def rank(case: Case) -> tuple[object, ...]:
            unproven = (family, _test_of(case)) not in self._proven
            return stage(case), bool(case.layers), unproven, name not in case.id, case.duration

        return sorted((case for case in self.cases if stage(case) <= depth), key=rank)

    def is_witness(self, case: Case, fired: bool) -> bool:
        """A pass, such as a known deviation that the fault hides, is no witness even if it fails the gate."""
        if case.expected or case.id in self.unexpected or case.status in ("passed", "not_run"):
            return False
        # A fault is logged once its call has returned, which a crash or a hang forestalls.
        return fired or case.status in ("crashed", "timed_out")


def judge(fault: Fault, baseline: Baseline, outcomes: Iterable[tuple[Case, bool]]) -> Verdict:
    """`outcomes` are cases as they ended under the fault, each with whether the fault had fired by then."""
    if fault.needs_two_devices and not baseline.has_two_devices:
        return Verdict(NO_DEVICE)
    fired = False
    for case, fired in outcomes:
        if baseline.is_witness(case, fired):
            baseline.note_catch(fault, case)
            symptoms = [failure.symptom for failure in case.failures if not failure.deviation]
            return Verdict(CAUGHT, f"{case.id}: {symptoms[0] if symptoms else case.status}")
    return Verdict(SURVIVED if fired else NEVER_TRIGGERED)
