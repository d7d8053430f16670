"""Each valid call that has something to undo leaves nothing behind once that is done."""

import pytest

from conformance.arguments import objects
from conformance.arguments.caller import Caller, needs_claim
from conformance.arguments.tables import recipe
from conformance.support.commands import COMMANDS
from conformance.support.growth import expect_no_growth_over_lives
from fixtures import UrError, checks, current_spec, skip, slow
from fixtures.features import earned

RULE = "PROG, Reference Counting: what has been released, destroyed or put back is freed"
#: They serve every iteration, so that the loop has one path.
SHARED = (objects.context, objects.queue)


def is_wanted(function):
    """lifetime/ has the commands and the core's objects. Nothing says who closes an imported descriptor."""
    if "External" in function.name:
        return False
    is_command = any(function.name in (row.function, row.append) for row in COMMANDS.values())
    makes = any(each.output and each.base.endswith("_handle_t") for each in function.parameters)
    is_experimental = (
        function.experimental and "CommandBuffer" not in function.name and "Program" not in function.name
    )
    return not is_command and (recipe(function.name).undo or (makes and is_experimental))


@slow
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(f.name, marks=checks(f.name, prose=RULE))
        for f in current_spec().functions.values()
        if is_wanted(f)
    ],
)
def test_call_and_its_reverse_leak_nothing(ur, name):
    needs_claim(name)
    with Caller(ur) as outer:
        shared = {made: outer.get(made) for made in SHARED}

        def life():
            with Caller(ur, shared) as caller:
                caller.perform(name)

        try:
            life()
        except UrError as error:
            if not earned(error):  # test_optional_outputs.py reports that
                skip(f"the call is refused: {error}")
            raise
        expect_no_growth_over_lives(ur, life)
