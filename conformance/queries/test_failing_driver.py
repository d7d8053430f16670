"""A query gives its usual answer or an error, when the driver runs out of memory.

See docs/derived-tests.md.
"""

import re

import pytest

from conformance.queries.subjects import SUBJECTS, subjects
from conformance.support.failing import RULE, TrialObjects, fail_in_turn
from conformance.support.failing_driver import DRIVER_CAN_FAIL
from fixtures import UrError, checks, current_spec

__test__ = DRIVER_CAN_FAIL

#: Of these only the result code is compared: they differ from one trial to the next.
VOLATILE = re.compile(r"_handle_t|\*|REFERENCE_COUNT|GLOBAL_MEM_FREE|UR_PROFILING_INFO|_INFO_LOG|CURRENT_")


def ask_everything(ur, function):
    queries = [query for query in ur.spec.queries(function) if query.type and query.short != "BINARIES"]
    subject = subjects(TrialObjects(ur), function, "")[0]
    answers = {}
    with ur.failing():
        for query in queries:
            try:
                answer = ur.query(function, query.short, **subject.arguments)
            except UrError as error:
                answers[query.short] = error.code
            else:
                answers[query.short] = "" if VOLATILE.search(f"{query.type} {query.name}") else repr(answer)
    return answers


FUNCTIONS = [name for name in SUBJECTS if name in current_spec().functions]


@pytest.mark.parametrize(
    "function", [pytest.param(name, marks=checks(name, prose=RULE)) for name in FUNCTIONS]
)
def test_every_query(fresh, function):
    fail_in_turn(fresh, ask_everything, function)
