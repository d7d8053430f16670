"""Runs a command of the table in every style, and compares all of its memory with the model."""

from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from conformance.buffer.operands import Operand
from conformance.buffer.shapes import ROUND
from fixtures import OUT, needs, pattern, variation


@dataclass(frozen=True)
class Style:
    """A way to enqueue a command and to learn that it is done."""

    blocking: bool
    event: bool

    def __str__(self):
        return f"{'blocking' if self.blocking else 'non-blocking'}, {'with an' if self.event else 'no'} event"

    def arguments(self, blocking_parameter=""):
        arguments = {"phEvent": OUT} if self.event else {}
        return arguments | ({blocking_parameter: self.blocking} if blocking_parameter else {})

    def wait(self, ur, queue, event):
        if self.event:
            ur.urEventWait(phEventWaitList=[event])
        else:
            ur.urQueueFinish(queue)


#: A large transfer gets only the first.
STYLES = [Style(False, True), Style(True, False), Style(False, False), Style(True, True)]


def styles(can_block, large=False):
    return [style for style in STYLES[: 1 if large else None] if can_block or not style.blocking]


def turns(table):
    """Each value with its `variation`. The first has none, so that a refused command is reported once."""
    for index, (label, value) in enumerate(table.items()):
        yield variation(label) if index else nullcontext(), value


def command_buffer(memory, **description):
    needs("COMMAND_BUFFER_SUPPORT_EXP")
    return memory.ur.urCommandBufferCreateExp(memory.context, memory.device, description)


def submit(ur, queue, commands):
    ur.urEnqueueCommandBufferExp(hQueue=queue, hCommandBuffer=commands)
    ur.urQueueFinish(queue)


class Transfer:
    """One command on fresh memory. With `in_place`, its source and target are the same allocation."""

    def __init__(self, memory, command, shape, source=None, target=None, in_place=False):
        self.ur, self.memory, self.command, self.shape = memory.ur, memory, command, shape
        self.target = Operand(memory, target or command.target, pattern(shape.target.size(shape.region), 2))
        data = np.frombuffer(shape.unit, np.uint8) if shape.unit else pattern(shape.source.size(shape.region))
        self.source = self.target if in_place else Operand(memory, source or command.source, data)
        self.expected = shape.result(self.source.data, self.target.data)
        self.arguments = command.arguments(self.source.argument, self.target.argument, shape)
        self._large = self.expected.size >= ROUND

    def run(self, queue, appended):
        if appended:
            self._replay(queue)
            return
        for index, style in enumerate(styles(self.command.blocking, self._large)):
            if index:
                self.target.write(self.target.data)
            self._enqueue(queue, style)

    def append(self, commands, **more):
        arguments = {self.command.renamed.get(name, name): value for name, value in self.arguments.items()}
        return self.ur.call(self.command.twin, commands, **arguments, **more)

    def expect_result(self, function, when=""):
        self.target.expect(self.expected, f"{function} left the wrong bytes{when}")

    def _expect_source(self, function):
        if self.source is not self.target:
            self.source.expect(self.source.data, f"{function} changed its source")

    def _enqueue(self, queue, style):
        function = self.command.function
        event = self.ur.call(function, queue, **self.arguments, **style.arguments(self.command.blocking))
        with variation(str(style)):
            if style.blocking and self.target.kind in ("plain", "host"):
                self.expect_result(function, " when the blocking call returned")
            reusable = style.blocking and self.source.kind == "plain"
            if reusable:
                self._expect_source(function)
                self.source.write(~self.source.data)
            style.wait(self.ur, queue, event)
            self.expect_result(function)
            if reusable:
                self.source.write(self.source.data)
            else:
                self._expect_source(function)

    def _replay(self, queue):
        """Record once and submit twice. Memory that the adapter allocated is read anew at each submission."""
        function = self.command.twin
        commands = command_buffer(self.memory)
        self.append(commands, **({"pSyncPoint": OUT} if self.shape.region[0] % 2 else {}))
        self.ur.urCommandBufferFinalizeExp(commands)
        self.target.expect(self.target.data, f"{function} ran before it was submitted")

        submit(self.ur, queue, commands)
        self.expect_result(function)
        self._expect_source(function)
        if self._large:
            return
        if self.source.kind != "plain":
            self.source.data = ~self.source.data
            self.source.write(self.source.data)
            self.expected = self.shape.result(self.source.data, self.target.data)
        self.target.write(self.target.data)
        submit(self.ur, queue, commands)
        self.expect_result(function, " at the second submission")


def sweep(memory, queue, command, appended, shapes, **operands):
    """Check the command, or its twin, on each shape of a table. Keywords are those of `Transfer`."""
    for turn, shape in turns(shapes):
        with turn:
            Transfer(memory, command, shape, **operands).run(queue, appended)


def first(table, count):
    return dict(list(table.items())[:count])
