"""Runs a program on a device, and compares it with the model. It stops at the first failure."""

from contextlib import contextmanager, nullcontext

import numpy as np

from conformance.generated import blame, commands, model
from conformance.generated.scene import Scene
from conformance.generated.schedule import (
    FINISH,
    HOLD,
    LET_GO,
    MAP,
    RELEASE,
    UNMAP,
    WAIT,
    effects,
    schedule,
)
from fixtures import OUT, UrError, check, variation
from fixtures.checking import record_error
from fixtures.held import hold_event
from fixtures.state import running
from urcts.runtime.calls import UnwrittenOutput
from urcts.runtime.values import NotInRelease

#: Short, because on a GPU every pageable copy, map and free behind a held event may wait this long.
PATIENCE = 0.05
#: The time that a command gets to run although it must not.
SETTLE = 0.002


class Refused(Exception):
    """The runtime has no such command. Whether it may lack it is for the tests of that command to say."""

    def __init__(self, call):
        super().__init__(f"{call.function} is not supported")
        self.form = call.form


def _labelled(call):
    return variation(call.label) if call.traits else nullcontext()


@contextmanager
def _making(call):
    with _labelled(call):
        try:
            yield
        except NotInRelease as error:
            raise Refused(call) from error
        except UrError as error:
            if error.code == "UNSUPPORTED_FEATURE" and error.function == call.function:
                raise Refused(call) from error
            raise


class _Run:
    def __init__(self, ur, device, program, settle):
        self.ur, self.program, self.settle = ur, program, settle
        self.calls = schedule(program)
        self.scene = Scene(ur, device, program)
        self.model = model.Model(program)
        #: By call: events that have not been released, and mapped addresses. By appends: command buffers.
        self.events, self.mappings, self.command_buffers = {}, {}, {}

    def record(self, appends):
        ur, scene, in_order = self.ur, self.scene, self.program.in_order
        profiling = any(queue.profiling for queue in self.program.queues)
        descriptor = {"isInOrder": in_order, "enableProfiling": profiling}
        handle = ur.urCommandBufferCreateExp(scene.context, scene.device, descriptor)
        points = {}
        for call in appends:
            values = commands.arguments(scene, call.step, appended=True)
            if not in_order:
                values |= {"pSyncPointWaitList": [points[each] for each in call.waits], "pSyncPoint": OUT}
            with _making(call):
                points[call] = ur.call(call.function, hCommandBuffer=handle, **values)
            if ur.recorder.failures:
                return
        ur.urCommandBufferFinalizeExp(handle)
        self.command_buffers[appends] = handle

    def _flush(self):
        for queue in self.scene.queues.values():
            self.ur.urQueueFlush(queue)

    def _expect_pending(self, holds):
        """Nothing behind these holds has completed. The earliest command that has is the one that did not wait."""
        if not holds:
            return
        self.events[holds[0]].settle(*self.scene.queues.values(), seconds=self.settle)
        for call, event in self.events.items():
            behind = [self.events[hold] for hold in holds if hold in call.after]
            # A blocking write may be complete once it has copied its source.
            if not behind or call.blocking:
                continue
            status = self.ur.info(event, "COMMAND_EXECUTION_STATUS")
            if status == "COMPLETE" and any(held.active for held in behind):
                with _labelled(call):
                    check(False, f"{call.function} completed before its dependency", status)
                return

    def _release(self, kind, which):
        ur, scene = self.ur, self.scene
        if kind == "usm":
            self._flush()  # a free waits for the commands that use the memory
            ur.urUSMFree(scene.context, scene.memory.pop(which).base)
        elif kind == "buffers":
            ur.urMemRelease(scene.memory.pop(which))
        elif kind == "events":
            ur.urEventRelease(self.events.pop(which))
        elif kind == "queues":
            ur.urQueueRelease(scene.queues.pop(which))
        elif kind == "kernel":
            ur.urKernelRelease(scene.kernel)
        else:
            ur.urCommandBufferReleaseExp(self.command_buffers.pop(which))

    def _use_mapping(self, call):
        """The host's part, between a map and its unmap."""
        step = call.step
        view = self.scene.maker.view(self.mappings[call.subject], step.region[0])
        if step.flags != "WRITE_INVALIDATE_REGION":
            with _labelled(call.subject):
                view.expect(self.model.window(step, step.target), f"{MAP} showed the wrong bytes")
        if model.writes(step):
            view.write(model.mapped_data(step))

    def _arguments(self, call):
        waits = self.scene.padded([self.events[each] for each in call.waits], call.padding)
        if call.function == WAIT:
            return {"phEventWaitList": waits}
        values = {"hQueue": self.scene.queues[call.queue]}
        if call.function == FINISH:
            return values
        if call.function == UNMAP:
            buffer = self.scene.memory[call.step.target.memory]
            values |= {"hMem": buffer, "pMappedPtr": self.mappings[call.subject]}
        elif call.step:
            values |= commands.arguments(self.scene, call.step)
        elif call.appends:
            values["hCommandBuffer"] = self.command_buffers[call.appends]
        if call.function in commands.BLOCKING:
            values[commands.BLOCKING[call.function]] = call.blocking
        return values | {"phEventWaitList": waits or None, "phEvent": OUT if call.event else None}

    def _call(self, call):
        holds = [hold for hold in call.holding if hold in call.after] if call.blocking else []
        self._expect_pending(holds)
        if call.function == UNMAP:
            self._use_mapping(call)
        values = self._arguments(call)
        if call.blocking:
            self._flush()
        for turn, hold in enumerate(holds, 1):
            self.events[hold].let_go_after(turn * self.settle)
        with _making(call):
            answer = self.ur.call(call.function, **values)
            if call.completes:
                early = any(self.events[hold].active for hold in holds)
                check(not early, f"{call.function} returned before its dependency had completed")
            if call.function == MAP:
                answer, self.mappings[call] = answer if call.event else (None, answer)
            if call.event:
                self.events[call] = answer
        for effect in effects([call]):
            self.model.apply(effect.step)

    def make(self, call):
        if call.function == HOLD:
            self.events[call] = hold_event(self.ur, self.scene.context, self.scene.device, PATIENCE)
        elif call.function == LET_GO:
            self._expect_pending([call.subject])
            self.events[call.subject].let_go()
        elif call.function == RELEASE:
            self._release(*call.subject)
        else:
            self._call(call)

    def compare(self):
        """Every allocation that is left, with its guards."""
        kept = {root: self.scene.memory[root] for root in self.model.bytes if root in self.scene.memory}
        snapshots = {root: memory.snapshot() for root, memory in kept.items()}
        seen = {root: shot.data[shot.guard :][: kept[root].size] for root, shot in snapshots.items()}
        wrong = [root for root, data in seen.items() if not np.array_equal(data, self.model.bytes[root])]
        if wrong:
            call, complaint = blame.for_bytes(self.program, self.calls, self.model, seen)
            with _labelled(call):
                snapshots[wrong[0]].expect(self.model.bytes[wrong[0]], f"{call.function} {complaint}")
            return
        for root, snapshot in snapshots.items():
            if snapshot.guard:
                snapshot.expect(self.model.bytes[root], "bytes outside a USM allocation were written")

    def run(self):
        failures = self.ur.recorder.failures
        for appends in dict.fromkeys(call.appends for call in self.calls if call.appends):
            if not failures:
                self.record(appends)
        for call in self.calls:
            if not failures:
                self.make(call)
        if not failures:
            self.compare()


def execute(ur, device, program, prologue, settle=SETTLE):
    """Run it and tear it down. The recorder then holds the steps of `prologue` and of this program alone."""
    ur.recorder.start()
    for step in prologue:
        ur.recorder.add(step)
    try:
        _Run(ur, device, program, settle).run()
    except (UrError, UnwrittenOutput) as error:
        record_error(error)
    finally:
        while running().held:
            running().held.pop().let_go()
        ur.release_all(lambda error: record_error(error, " in teardown"))
