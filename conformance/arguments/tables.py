"""Joins the tables of `valid/`. Their keys are shell patterns over entry points."""

from fnmatch import fnmatchcase
from functools import cache

from conformance.arguments.recipes import Valid
from conformance.arguments.valid import command_buffers, devices, images, memory, programs, queues

_ROWS = [
    row for area in (devices, memory, images, programs, queues, command_buffers) for row in area.CALLS.items()
]


@cache
def recipe(function):
    """All rows that match the function. A later row wins."""
    joined = Valid()
    for pattern, row in _ROWS:
        if fnmatchcase(function, pattern):
            joined.arguments |= row.arguments
            joined.only_with |= row.only_with
            joined.after += row.after
            joined.declines += row.declines
            joined.undo = row.undo or joined.undo
    return joined
