"""Why the unexpected cases of one device are so: a problem for each cause, and for each loss."""

from collections import defaultdict
from collections.abc import Iterator

from urcts.results.acceptance import UNSTEADY, describing, is_larger, unexcused
from urcts.results.causes import Cause, causes
from urcts.results.columns import Column
from urcts.results.expectations import Expectations
from urcts.results.losses import losses
from urcts.results.model import OUT_OF_DATE, Case
from urcts.results.verdict import Problem


def unexpected(column: Column, expectations: Expectations) -> list[Problem]:
    """Of judged cases, the commonest first."""
    adapter, slug = column.device.adapter, column.device.slug
    cases = sorted((case for case in column.cases.values() if not case.expected), key=lambda case: case.id)
    by_complaint = defaultdict(list)
    for case in cases:
        for complaint in set(_complaints(case, column, expectations)):
            by_complaint[complaint].append(case)
    problems = [Problem(adapter, "unexpected", text, slug, shown) for text, shown in by_complaint.items()]
    for cause in causes(case for case in cases if case.status != "not_run"):
        if cause.is_new:
            text = _headline(cause, column, expectations) + _unsteadiness(cause.example.case)
            problems.append(Problem(adapter, "unexpected", text, slug, cause.cases, cause))
    return sorted(problems, key=lambda problem: (-len(problem.cases), problem.text))


def _unsteadiness(case: Case) -> str:
    return f" ({case.stability.replace('_', ' ')})" if case.stability in UNSTEADY else ""


def _complaints(case: Case, column: Column, expectations: Expectations) -> Iterator[str]:
    """What is wrong with a case, apart from its failures."""
    if case.status == "not_run":
        yield "not run"
    elif lost := list(losses(case, column.device, column.runtime, expectations)):
        yield from lost
    elif not unexcused(case):
        yield f"{case.status} with no recorded symptom{_unsteadiness(case)}"


def _headline(cause: Cause, column: Column, expectations: Expectations) -> str:
    case, failure = cause.example.case, cause.example.failure
    if failure.symptom.startswith(OUT_OF_DATE):
        return f"{failure.where}: {failure.symptom}. {failure.detail}".strip()
    for entry in describing(case, failure, column, expectations):
        if is_larger(failure, entry, column, expectations):
            size = ", ".join(f"{amount:g} {unit}" for unit, amount in failure.size.items())
            return f"{failure.symptom}: {size} an iteration is more than the entry {entry.id!r} allows"
    return cause.title
