"""The words in which the tables of `valid/` describe a valid call."""

from collections.abc import Callable
from dataclasses import dataclass

from fixtures import skip

ADVICE = "Give it a row in conformance/arguments/valid/, as docs/spec-change.md describes"


@dataclass(eq=False)
class Made:
    """An argument that `make(caller)` makes when it is first needed, once for a caller.

    Where that cannot be done, a refused call gets `placeholder`, or else an address that cannot be read.
    """

    make: Callable
    placeholder: object = None


def result_of(function, output=None, /, undo=None, **arguments):
    """What another entry point's valid call gives: its first output, or the one named."""

    def make(caller):
        outputs = caller.perform(function, arguments, undo)
        return outputs[output] if output else next(iter(outputs.values()), None)

    return Made(make)


def lacking(what, placeholder=None):
    """An argument that the tables cannot make."""
    return Made(lambda caller: skip(f"a valid call needs {what}"), placeholder)


class Undo:
    """The entry point that reverses a call. It gets that call's arguments: by name, or as renamed here."""

    def __init__(self, function, **renamed):
        self.function, self.renamed = function, renamed


class Valid:
    """How a valid call differs from the defaults. A keyword that is not listed here is an argument.

    after: what has to be made or called first.
    undo: an `Undo`, or a function of the call's outputs, for what teardown does not know of.
    only_with: for an optional parameter, the device query without which it has to be null.
    declines: codes with which the spec lets an adapter turn the valid call down.
    """

    def __init__(self, after=(), undo=None, only_with=None, declines=(), **arguments):
        self.after, self.undo, self.declines = list(after), undo, declines
        self.only_with = only_with or {}
        self.arguments = arguments
