"""A case in words, the same in every output."""

import re
from functools import cache

from urcts.results.acceptance import FAILING
from urcts.results.model import Case


def headline(case: Case) -> str:
    """One line that says what happened and, where the gate accepts a failure, why."""
    label = case.status.replace("_", " ")
    if case.status in FAILING and case.expected:
        deviations = sorted({failure.deviation for failure in case.failures if failure.deviation})
        label = f"known deviation {', '.join(deviations)}" if deviations else "failed a should"
        label += " (inferred)" * any(failure.inferred for failure in case.failures)
    elif case.status == "passed" and case.expected and case.layer_only:
        label = "answered by the validation layer alone"
    elif not case.expected:
        label = f"unexpected: {label}"
    summary = case.message.partition("\n")[0]
    return f"{label}: {summary}" if summary else label


@cache
def plain(statement: str) -> str:
    """The header's words without their markup: backquotes, and the `::` that makes a name a link."""
    return re.sub(r"`|(?<![\w>])::", "", statement)


def explain(case: Case) -> str:
    """Every check that failed, and what the spec says."""
    paragraphs = []
    for failure in case.failures:
        lines = [f"{failure.level}: {failure.text}", failure.detail, failure.where]
        if failure.unclear:
            lines.append(f"unclear, so not in the verdict: {failure.unclear}")
        paragraphs.append("\n".join(line for line in lines if line))
    paragraphs += [f"not checked: {why}" for why in case.unchecked]
    paragraphs += [f"goes without: {what}" for what in case.lacks]
    if case.status in FAILING:
        paragraphs += [f"The spec: {plain(statement.text)}" for statement in case.statements]
    return "\n\n".join(paragraphs if case.failures else [case.message, *paragraphs]).strip()


def row_name(case: Case) -> str:
    """The id without its backend, so that one test is one row across adapters."""
    test, _, parameters = case.id.partition("[")
    rest = f"-{parameters.removesuffix(']')}-".replace(f"-{case.backend}-", "-", 1)[1:-1]
    return f"{test}[{rest}]" if rest else test
