"""Every row of the table of commands that has a target leaves just the bytes that its model gives.

The areas of buffers, USM and images try their own commands on many more shapes and kinds of memory.
"""

import pytest

from conformance.support.commands import each_append, each_command
from conformance.support.shapes import MARGIN, SIZE
from conformance.support.transfers import sweep


def has_target(command):
    return command.target


def shapes_of(command):
    usual = command.geometry.usual
    return {"usual": usual(SIZE, MARGIN), "whole": usual(SIZE, 0), **command.geometry.awkward}


@pytest.mark.parametrize("command", each_command(has_target))
def test_enqueued_command_agrees_with_its_model(objects, command):
    sweep(objects, command, False, shapes_of(command))


@pytest.mark.parametrize("command", each_append(has_target))
def test_appended_command_agrees_with_its_model(objects, command):
    sweep(objects, command, True, shapes_of(command))
