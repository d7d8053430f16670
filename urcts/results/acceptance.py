"""Whether one case is as expected."""

from urcts.results.columns import Column
from urcts.results.expectations import Deviation, Expectations
from urcts.results.losses import losses
from urcts.results.model import OUT_OF_DATE, Case, Device, Failure, Runtime, Status

FATAL = ("crashed", "timed_out")
FAILING = ("failed", *FATAL)
UNSTEADY = ("flaky", "order_dependent")


def accept(case: Case, device: Device, runtime: Runtime | None, expectations: Expectations) -> None:
    """Set `Case.expected`, and each failure's `deviation` and `inferred`, whatever they were."""
    unsteady, column = case.stability in UNSTEADY, Column(device, runtime)
    for failure in case.failures:
        entries = [
            entry
            for entry in describing(case, failure, column, expectations)
            if (not unsteady or entry.varies_in(case.id))
            and not is_larger(failure, entry, column, expectations)
        ]
        entries.sort(key=lambda entry: not entry.is_confirmed(device))
        failure.deviation = entries[0].id if entries else None
        failure.inferred = bool(entries) and not entries[0].is_confirmed(device)

    if case.status == "not_run" or unexcused(case) or any(losses(case, device, runtime, expectations)):
        case.expected = False
    elif case.status in FAILING or unsteady:
        # With no recorded failure there is nothing that an entry could have described.
        case.expected = bool(case.failures)
    else:
        case.expected = True


def describing(case: Case, failure: Failure, column: Column, expectations: Expectations) -> list[Deviation]:
    """Every entry that describes this failure, whatever its size."""
    statuses = {case.status, status_of(case, failure)}
    ours = failure.symptom.startswith(OUT_OF_DATE)
    return [
        entry
        for entry in expectations.naming(case.id, failure.symptom)
        if (not ours if entry.undefined else statuses.intersection(entry.status))
        and entry.applies_to_case(case, column)
        and entry.applies_when(failure.when, column.device)
    ]


def is_larger(failure: Failure, entry: Deviation, column: Column, expectations: Expectations) -> bool:
    """Whether a leak exceeds the entry's. Bytes depend on the driver, so they bind only where measured."""
    exceeded = {unit for unit, most in entry.at_most.items() if failure.size.get(unit, 0) > most}
    if exceeded != {"bytes"}:
        return bool(exceeded)
    profiled = any(column.device.adapter in profile.adapters for profile in expectations.profiles.values())
    return not profiled or expectations.profile_of(column.device, column.runtime) is not None


def status_of(case: Case, failure: Failure) -> Status:
    """The last failure of a case that crashed or hung is that crash or hang; the others are failed checks."""
    is_last = case.status in FATAL and failure is case.failures[-1]
    return failure.status or (case.status if is_last else "failed")


def gating(case: Case) -> list[Failure]:
    """The failures that need an entry."""
    return [each for each in case.failures if each.level == "must" or status_of(case, each) in FATAL]


def unexcused(case: Case) -> list[Failure]:
    """The failures that need an entry and, as last judged, have none."""
    return [failure for failure in gating(case) if failure.deviation is None]
