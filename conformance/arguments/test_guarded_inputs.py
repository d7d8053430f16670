"""Each valid call with no layer, when every input ends at a guard page and is gone afterwards."""

import pytest

from conformance.arguments.caller import Caller, needs_claim
from fixtures import UrError, checks, current_spec, skip
from fixtures.features import earned

RULE = "ur_api.h: an [in] pointer gives as many elements as its range says, for the time of the call"


def has_inputs(function):
    return any(each.depth and not each.output and each.base != "void" for each in function.parameters)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(f.name, marks=checks(f.name, prose=RULE))
        for f in current_spec().functions.values()
        if has_inputs(f)
    ],
)
def test_call_reads_just_its_inputs(ur, name):
    needs_claim(name)
    with Caller(ur) as caller:
        try:
            call = caller.prepare(name)
            with ur.guarding_inputs():
                caller.run(call)
        except UrError as error:
            if not earned(error):  # test_optional_outputs.py reports that
                skip(f"the call is refused whatever its inputs: {error}")
            raise
