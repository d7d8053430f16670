"""Every command in settings that hold every pair of values, or every triple. See docs/derived-tests.md."""

import pytest

from conformance.crossed.case import check_settings
from conformance.crossed.dimensions import dimensions_of
from conformance.support.commands import each_command
from conformance.support.devices import other_devices
from conformance.support.pair import MIGRATES
from fixtures import checks, slow

RULE = (
    "PROG, Queue and Enqueue: a command does what it says, after its dependencies, on any queue and operand"
)

pytestmark = [slow, checks(prose=RULE)]


@pytest.mark.parametrize("command", each_command())
def test_on_one_device(sandbox, command):
    check_settings(sandbox, command, two_devices=False)


@checks(prose=MIGRATES)
@pytest.mark.parametrize("command", each_command(lambda command: dimensions_of(command)["devices"][1:]))
def test_in_a_context_of_two(ur, platform, sandbox, command):
    other_devices(ur, platform, 1)
    check_settings(sandbox, command, two_devices=True)
