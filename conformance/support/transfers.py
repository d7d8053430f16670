"""Runs a command of the table in every style, and compares all of its memory with the model."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from conformance.support.command_arguments import Arguments
from conformance.support.command_buffers import CommandBuffer
from conformance.support.commands import Command
from conformance.support.geometry import Shape
from conformance.support.jobs import Job
from conformance.support.objects import Objects
from conformance.support.shapes import ROUND
from fixtures import OUT, Handle, Ur, variation


@dataclass(frozen=True)
class Style:
    """A way to enqueue a command and to learn that it is done."""

    blocking: bool
    event: bool

    def __str__(self) -> str:
        return f"{'blocking' if self.blocking else 'non-blocking'}, {'with an' if self.event else 'no'} event"

    def arguments(self, blocking_parameter: str | None = None) -> Arguments:
        event: Arguments = {"phEvent": OUT} if self.event else {}
        return event | ({blocking_parameter: self.blocking} if blocking_parameter else {})

    def wait(self, ur: Ur, queue: Handle, event: Handle | None) -> None:
        if self.event:
            ur.urEventWait(phEventWaitList=[event])
        else:
            ur.urQueueFinish(queue)


#: A large transfer gets only the first.
STYLES = [Style(False, True), Style(True, False), Style(False, False), Style(True, True)]


def styles(can_block: bool, large: bool = False) -> list[Style]:
    return [style for style in STYLES[: 1 if large else None] if can_block or not style.blocking]


class Transfer(Job):
    """A job that moves bytes, and is judged by them alone. Plain memory stays plain."""

    def __init__(self, objects: Objects, command: Command | str, shape: Shape | int, **options: Any) -> None:
        super().__init__(objects, command, shape, pinned=False, **options)
        self._large = self.shape.target.size(self.shape.region) >= ROUND

    def run(self, queue: Handle, appended: bool) -> None:
        if appended:
            self._replay(queue)
            return
        for index, style in enumerate(styles(bool(self.command.blocking), self._large)):
            if index:
                self.reset()
            self._enqueue(queue, style)

    def expect_result(self, function: str, when: str = "") -> None:
        self.expect_done(f"{function} left the wrong bytes{when}")

    def _expect_source(self, function: str) -> None:
        if self.source and self.source is not self.target:
            self.source.expect(self.source.data, f"{function} changed its source")

    def _enqueue(self, queue: Handle, style: Style) -> None:
        function = self.command.function
        event = self.enqueue(queue, **style.arguments(self.command.blocking))
        with variation(str(style)):
            if style.blocking and self.target and self.target.on_host:
                self.expect_result(function, " when the blocking call returned")
            reusable = self.source if style.blocking and self.source and self.source.kind == "plain" else None
            if reusable:
                self._expect_source(function)
                reusable.write(~reusable.data)
            style.wait(self.ur, queue, event)
            self.expect_result(function)
            if reusable:
                reusable.restore()
            else:
                self._expect_source(function)

    def _replay(self, queue: Handle) -> None:
        """Record once and submit twice. Memory that the adapter allocated is read anew at each submission."""
        assert self.source and self.target
        function, commands = self.command.entry_point(appended=True), CommandBuffer(self.objects)
        self.append(commands, pSyncPoint=OUT if self.shape.width % 2 else None)
        commands.finalize()
        self.target.expect(self.target.data, f"{function} ran before it was submitted")

        commands.run(queue)
        self.expect_result(function)
        self._expect_source(function)
        if self._large:
            return
        if self.open_source:
            self.source.data = ~self.source.data
            self.source.restore()
        self.reset()
        commands.run(queue)
        self.expect_result(function, " at the second submission")


def sweep(
    objects: Objects, command: Command | str, appended: bool, shapes: dict[str, Shape], **options: Any
) -> None:
    """Check the command, or its append, on each shape of a table. Keywords are those of `Job`.

    The first shape has no label, so that a refused command is reported once.
    """
    for index, (label, shape) in enumerate(shapes.items()):
        with variation(label) if index else nullcontext():
            Transfer(objects, command, shape, **options).run(objects.queue, appended)
