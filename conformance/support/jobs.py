"""A row of the table of commands, with operands of its own and ready to enqueue.

    @pytest.mark.parametrize("command", each_command())
    def test_something(ur, queue, objects, command):
        job = Job(objects, command)
        event = job.enqueue(queue, phEventWaitList=[...], phEvent=OUT)
        ur.urEventWait(phEventWaitList=[event])
        job.expect_done("the command had no effect")

Make a job before you hold an event.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from conformance.support import models
from conformance.support.command_arguments import Arguments
from conformance.support.command_buffers import CommandBuffer
from conformance.support.commands import COMMANDS, Command
from conformance.support.geometry import Layout, Shape
from conformance.support.objects import Objects
from conformance.support.operands import Operand, blank, content
from conformance.support.shapes import MARGIN, SIZE
from fixtures import OUT, Bytes, Handle, needs
from fixtures.differences import Target
from fixtures.features import promise_for
from fixtures.memory import USM_GUARD


class Job:
    """`command` is a row or its name. `shape` is a shape, or the size of operands for the row's usual one.

    source, target: other kinds of operand than the row's.
    origins: where the source and the target come from, as operands.py names that.
    in_place: the source is the target.
    whole: its usual shape has no offsets, and its operands no guards. Adapters have short cuts for that.
    pinned: plain memory becomes host USM where the device has that, so that no driver blocks on it.
    late: the job has the right effect only if it runs after its `produce`.
    blocks: it will be enqueued as a blocking call.
    profiling: its command buffer, which has a switch of its own, is profiled.
    """

    def __init__(
        self,
        objects: Objects,
        command: Command | str,
        shape: Shape | int = SIZE,
        *,
        source: str | None = None,
        target: str | None = None,
        origins: tuple[str, str] = ("made", "made"),
        in_place: bool = False,
        whole: bool = False,
        pinned: bool = True,
        late: bool = False,
        blocks: bool = False,
        profiling: bool = False,
    ) -> None:
        self.objects, self.ur, self.profiling = objects, objects.ur, profiling
        self.command = command = COMMANDS[command] if isinstance(command, str) else command
        self.shape = shape = (
            command.geometry.usual(shape, 0 if whole else MARGIN) if isinstance(shape, int) else shape
        )
        self._memory = objects.memory
        needs(*filter(None, [promise_for(command.function)]), *command.needs)

        def make(kind: str | None, data: Bytes, layout: Layout, origin: str) -> Operand | None:
            if kind in (None, "mapping"):  # a mapping is there only once the command has been enqueued
                return None
            kind = objects.operands.pinned() if kind == "plain" and pinned else kind
            return objects.operands.make(str(kind), data, layout.row, 0 if whole else USM_GUARD, origin)

        fills = command.model is models.fill
        data = np.frombuffer(shape.unit, np.uint8) if fills else content(shape.source.size(shape.region))
        self.target = make(
            target or command.target, blank(shape.target.size(shape.region)), shape.target, origins[1]
        )
        self.source = (
            self.target if in_place else make(source or command.source, data, shape.source, origins[0])
        )
        #: What the command's arguments name for the source and the target.
        self.sides: tuple[Any, Any] = (
            self.source and self.source.argument,
            self.target and self.target.argument,
        )
        #: Whether others may write the source until it starts. A blocking write may copy it at once.
        self.open_source = bool(self.source and self.source.put) and not (
            blocks and command.blocking == "blockingWrite"
        )
        #: What `produce` writes.
        self._inputs = [(self.source, content)] if self.source and self.open_source else []
        if self.target and self.target.put and not command.undoes:
            self._inputs.append((self.target, blank))
        if late:
            self.make_late()
        self._addresses: list[int] = []
        self.arguments = self._arguments()

    def _arguments(self) -> Arguments:
        """All but the queue, the blocking parameter, the dependencies and the outputs."""
        command = self.command
        return command.arguments(*self.sides, self.shape) | (command.set_up(self) if command.set_up else {})

    def make_late(self) -> None:
        """If the job now runs before its `produce`, it reads blanks or its result is overwritten."""
        if self.source and self.open_source:
            self.source.write(blank(self.source.size))
        for operand, contents in self._inputs:
            self.objects.operands.staged(contents, operand)

    def produce(self, queue: Handle) -> None:
        """Enqueue the writes that a late job depends on. This allocates nothing."""
        for operand, contents in self._inputs:
            assert operand.put
            operand.put(queue, self.objects.operands.staged(contents, operand))

    def direct_arguments(self, queue: Handle, **more: Any) -> Arguments:
        """Keywords are the entry point's own. Unless they say so, it does not block."""
        blocking = {self.command.blocking: False} if self.command.blocking else {}
        return {"hQueue": queue, **self.arguments, **blocking, **more}

    def enqueue(self, queue: Handle, **more: Any) -> Any:
        """Gives the event, if `phEvent=OUT` asked for one."""
        undo, arguments = self.command.undo, self.direct_arguments(queue, **more)
        returned = self.ur.call(self.command.function, **arguments)
        if not undo:
            return returned
        outputs = {undo.output: returned}
        if arguments.get("phEvent") is OUT:
            names = [each.name for each in self.ur.spec.functions[self.command.function].parameters]
            outputs = dict(zip(sorted([undo.output, "phEvent"], key=names.index), returned, strict=True))
        self._addresses.append(outputs[undo.output])
        self.ur.defer(self._give_back)
        if self.command.target == "mapping":
            self.target = self.objects.operands.mapping(outputs[undo.output], blank(self.shape.width))
        return outputs.get("phEvent")

    def undo_arguments(self, queue: Handle, address: Any) -> Arguments:
        """Of the command that gives back the address which this one returned."""
        undo = self.command.undo
        assert undo
        return {"hQueue": queue, undo.parameter: address} | (
            {undo.source: self.sides[0]} if undo.source else {}
        )

    def _give_back(self) -> None:
        while self._addresses and self.command.undo:
            queue = self._memory.queue
            self.ur.call(self.command.undo.function, **self.undo_arguments(queue, self._addresses.pop()))
            self.ur.urQueueFinish(queue)

    def append(self, commands: CommandBuffer, after: Sequence[int] = (), **more: Any) -> Any:
        """Gives the sync point, followed by any outputs that the keywords ask for."""
        return commands.append(self.command.entry_point(appended=True), after, **(self.arguments | more))

    def reset(self) -> None:
        """Once it has run, make it ready to run again."""
        self._give_back()
        if self.target and self.target.kind != "mapping":
            self.target.restore()
        if self.command.undoes:
            self.arguments = self._arguments()

    @property
    def expected(self) -> Bytes:
        """All that the target holds once the job has run. With no target, all that the source still holds."""
        source = self.source.data if self.source else None
        if not self.target:
            assert source is not None
            return source
        return self.command.result(source, self.target.data, self._shape_in(self.target))

    def _shape_in(self, target: Operand) -> Shape:
        return replace(self.shape, target=Layout()) if target.kind == "mapping" else self.shape

    def expect_done(self, symptom: str) -> bool:
        if not self.target:
            return True
        shape = self._shape_in(self.target)
        pitches = shape.target.strides(shape.region)[1:]
        known = Target(self.target.data, shape.target_start, shape.region, pitches)
        return self.target.snapshot().expect(self.expected, symptom, known)

    def handles(self) -> list[Handle]:
        """The memory objects, kernels and programs that it uses."""
        counted = ("ur_mem_handle_t", "ur_kernel_handle_t", "ur_program_handle_t")
        given = [*self.arguments.values(), *self.sides]
        return list(
            dict.fromkeys(each for each in given if isinstance(each, Handle) and each.ctype in counted)
        )
