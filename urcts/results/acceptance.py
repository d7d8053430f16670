"""Whether one case is as expected."""

from urcts.results.expectations import Deviation, Expectations
from urcts.results.model import Case, Device, Failure, Runtime
from urcts.results.patterns import matches_any

FATAL = ("crashed", "timed_out")
FAILING = ("failed", *FATAL)
UNSTEADY = ("flaky", "order_dependent")
QUERY_PREFIX = "UR_DEVICE_INFO_"


def accept(case: Case, device: Device, runtime: Runtime | None, expectations: Expectations) -> None:
    """Set `Case.expected` and each `Failure.deviation`, whatever they were."""
    unsteady = case.stability in UNSTEADY
    for failure in case.failures:
        entries = covering(case, failure, device, runtime, expectations)
        failure.deviation = next((entry.id for entry in entries if entry.may_pass or not unsteady), None)

    if case.status == "not_run" or unexcused(case) or lacking(case, device, expectations):
        case.expected = False
    elif case.status in FAILING or unsteady:
        # With no recorded failure there is nothing that an entry could have described.
        case.expected = bool(case.failures)
    else:
        case.expected = True


def covering(
    case: Case, failure: Failure, device: Device, runtime: Runtime | None, expectations: Expectations
) -> list[Deviation]:
    """Every entry that describes this failure."""
    statuses = {case.status, status_of(case, failure)}
    return [
        entry
        for entry in expectations.naming(case.id, failure.symptom)
        if statuses.intersection(entry.status)
        and entry.applies_to_layers(case)
        and entry.applies_to(device, runtime)
    ]


def status_of(case: Case, failure: Failure) -> str:
    """The last failure of a case that crashed or hung is that mishap; the others are failed checks."""
    return case.status if case.status in FATAL and failure is case.failures[-1] else "failed"


def gating(case: Case) -> list[Failure]:
    """The failures that need an entry."""
    return [each for each in case.failures if each.level == "must" or status_of(case, each) in FATAL]


def unexcused(case: Case) -> list[Failure]:
    """The failures that need an entry and, as last judged, have none."""
    return [failure for failure in gating(case) if failure.deviation is None]


def requirements(device: Device, expectations: Expectations) -> list[str]:
    adapter = expectations.adapters.get(device.adapter)
    return [name.removeprefix(QUERY_PREFIX) for name in adapter.requires] if adapter else []


def lacking(case: Case, device: Device, expectations: Expectations) -> list[str]:
    """What the adapter must have and the case found unsupported, even after a failed check."""
    if case.status != "unsupported" and not (case.status == "failed" and case.feature):
        return []
    wanted = requirements(device, expectations)
    names = [case.feature.removeprefix(QUERY_PREFIX)] if case.feature else []
    return [name for name in names + case.entry_points if matches_any(wanted, name)]
