"""The valid call of each entry point, when the driver runs out of memory. See docs/derived-tests.md.

Commands and queries are left to their own areas, which check more of what they do.
"""

import pytest

from conformance.arguments.call import optional_outputs
from conformance.arguments.caller import Caller, needs_claim
from conformance.arguments.tables import recipe
from conformance.support.commands import COMMANDS
from conformance.support.failing import RULE, fail_in_turn
from conformance.support.failing_driver import DRIVER_CAN_FAIL
from fixtures import check, checks, current_spec

__test__ = DRIVER_CAN_FAIL

#: The types of the outputs that are the same in every trial.
STEADY = ("size_t", "uint32_t", "bool", "ur_bool_t")


def valid_call(ur, name):
    with Caller(ur) as caller:
        function, row = ur.spec.functions[name], recipe(name)
        wanted = [each.name for each in optional_outputs(function) if each.name not in row.only_with]
        call = caller.prepare(name, outputs=wanted)

        with ur.failing(name):
            outputs = caller.run(call)

        for parameter in outputs:
            written = getattr(call.arguments[parameter], "written", True)
            check(written, f"{name} succeeded and left {parameter} unwritten")
        return {key: value for key, value in outputs.items() if function.parameter(key).base in STEADY}


def has_its_own_cases(name):
    rows = {function for row in COMMANDS.values() for function in (row.function, row.append)}
    return name in rows or current_spec().queries(name) or name.startswith("urLoader")


FUNCTIONS = [name for name in current_spec().functions if not has_its_own_cases(name)]


@pytest.mark.parametrize("name", [pytest.param(name, marks=checks(name, prose=RULE)) for name in FUNCTIONS])
def test_valid_call(fresh, name):
    needs_claim(name)
    fail_in_turn(fresh, valid_call, name)
