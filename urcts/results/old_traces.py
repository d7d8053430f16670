"""Gives the traces of the first release the facts that it recorded only in a symptom's words.

Those words are frozen with the files that hold them, so nothing here follows a change to a symptom.
"""

import re
from contextlib import suppress

from urcts.results.model import Case, Step

_DEATH = re.compile(r"(timed out|SIG\w+|signal \d+|exit\(-?\d+\)) (in ur\w+|between calls|at exit)")
_RETURNED = re.compile(r"(ur\w+) returned (\w+)")
_GAUGES = {
    "allocated host memory": "heap",
    "mapped memory": "mapped",
    "the number of open files": "files",
    "the number of threads": "threads",
    "used device memory": "device",
}


def migrate(case: Case) -> None:
    """Such a trace is known by failure steps that have no `about`."""
    old = [step for step in case.trace if step.get("op") == "failure" and "about" not in step]
    for step in old:
        # A damaged step costs its reproducer, which says so, and not the whole file.
        with suppress(LookupError, TypeError):
            _migrate_failure(step, case)
    for step in case.trace if old else ():
        if step.get("op") == "opaque" and str(step.get("why")).endswith("in a tight loop"):
            step["repeats"] = True


def _migrate_failure(step: Step, case: Case) -> None:
    failure = case.failures[step["index"]]
    step["about"] = sorted({word for word in failure.symptom.replace(",", " ").split() if len(word) > 4})
    check = step.get("check") or {"kind": None}
    is_fatal = case.status in ("crashed", "timed_out") and failure is case.failures[-1]
    if (is_fatal or not failure.where) and (death := _DEATH.match(failure.symptom)):
        step["check"] = {"kind": "death", "hangs": death[1] == "timed out", "at_exit": death[2] == "at exit"}
    elif check["kind"] == "result" and (returned := _RETURNED.match(failure.symptom)):
        check["fn"], check["result"] = returned.groups()
    elif check["kind"] == "growth":
        check["gauge"] = _GAUGES[check["of"]]
