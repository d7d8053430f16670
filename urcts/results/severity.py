"""How bad a cause is, from what was observed. No entry of adapters.toml has a part in it."""

import re
from enum import IntEnum

from urcts.results.acceptance import FATAL, status_of
from urcts.results.blame import TOO_EARLY, WRONG_BYTES, Finding, unlabelled
from urcts.results.causes import Cause


class Severity(IntEnum):
    """Worst first."""

    CRASH = 0
    DATA = 1
    LEAK = 2
    ANSWER = 3
    CODE = 4
    #: Nothing was observed of the adapter: a test is at fault, or a case did not run.
    OTHER = 5

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = ["crash or hang", "wrong data or lost order", "leak", "wrong answer", "wrong error code", "other"]
#: By the kind of check that the trace records.
_BY_CHECK = {
    "death": Severity.CRASH,
    "bytes": Severity.DATA,
    "guard": Severity.DATA,
    "held": Severity.DATA,
    "growth": Severity.LEAK,
    "result": Severity.CODE,
}
#: For the checks that record no such kind.
_BY_WORDS = {
    Severity.DATA: re.compile(
        r"wrong (bytes|values)|\bkernel (saw|ran)|did not wait|started before|returned while|overrun"
    ),
    Severity.LEAK: re.compile(
        r"\b[Ll]eak|count grows|leave references|takes a reference|(keeps|did not release) the native"
    ),
    Severity.CODE: re.compile(r"\b(returned|gives) [A-Z0-9_]{4,}|\bis accepted$"),
}


def _check_of(finding: Finding) -> str:
    for step in finding.case.trace:
        if step.get("op") == "failure" and step.get("index") == finding.index:
            check = step.get("check")
            return str(check.get("kind")) if isinstance(check, dict) else ""
    return ""


def observed(finding: Finding) -> Severity:
    failure, signature = finding.failure, finding.signature
    words = unlabelled(failure.symptom)
    if failure.is_the_suites:
        return Severity.OTHER
    if status_of(finding.case, failure) in FATAL:
        return Severity.CRASH
    worded = next((severity for severity, pattern in _BY_WORDS.items() if pattern.search(words)), None)
    if failure.size or worded == Severity.LEAK:
        return Severity.LEAK
    # With a stack and no crash, it is a sanitizer's report: memory is, or may be, corrupted.
    if failure.stack or signature.kind in (TOO_EARLY, WRONG_BYTES) or worded == Severity.DATA:
        return Severity.DATA
    check = _check_of(finding)
    if check == "bytes" and (signature.query or "Get" in signature.call):
        return Severity.ANSWER
    return _BY_CHECK.get(check, Severity.ANSWER if worded is None else worded)


def worst_of(cause: Cause) -> tuple[Severity, Cause]:
    """Its severity, and the part of it that shows that. What only follows from it does not count."""
    own = {each: observed(each) for each in cause.findings if each not in cause.consequences}
    worst = min(own.values())
    return worst, Cause(cause.key, [each for each, severity in own.items() if severity == worst])


def severity(cause: Cause) -> Severity:
    return worst_of(cause)[0]
