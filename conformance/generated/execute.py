"""Runs a program on a device, and compares it with the model. It stops at the first failure."""

import threading
from contextlib import contextmanager, nullcontext
from functools import partial

import numpy as np

from conformance.generated import blame, commands, model
from conformance.generated.resources import Resources
from conformance.generated.schedule import (
    FINISH,
    HOLD,
    LET_GO,
    MAP,
    UNMAP,
    WAIT,
    effects,
    schedule,
)
from conformance.support.command_buffers import CommandBuffer
from conformance.support.ordering import status
from conformance.support.threads import elsewhere
from fixtures import OUT, UrError, clock, pattern, variation
from fixtures.checking import record_error
from fixtures.held import Held, flush_unless_it_waits, hold_event
from fixtures.process import let_go_of_held_events
from fixtures.state import running
from urcts.runtime.calls import UnwrittenOutput
from urcts.runtime.values import NotInRelease

#: The time that a command gets to run although it must not.
SETTLE = 0.002
#: The same while shrinking, where a miss leaves a step in that need not be there.
LONGER_SETTLE = 0.01
#: Short, because on a GPU every pageable copy, map and free behind a held event may wait this long.
_PATIENCE = 0.015


class Refused(Exception):
    """The runtime has no such command. Whether it may lack it is for the tests of that command to say."""

    def __init__(self, *form):
        super().__init__(f"the runtime refuses {', '.join(form)}")
        self.form = list(form)


def _labelled(call):
    return variation(call.label) if call.traits else nullcontext()


@contextmanager
def _making(call):
    with _labelled(call):
        try:
            yield
        except NotInRelease as error:
            raise Refused(call.function) from error
        except UrError as error:
            if error.code == "UNSUPPORTED_FEATURE":
                raise Refused(call.function) from error
            # Its parameter asks for a power of two and its return conditions do not, so either may hold.
            odd_fill = call.function == "urEnqueueUSMFill" and "odd pattern" in call.traits
            if odd_fill and error.code == "INVALID_SIZE":
                raise Refused(call.function, "odd pattern") from error
            raise


class _Watchdog(threading.Thread):
    """A correct adapter may block in any call. Then this lets go of the held events, the likeliest first."""

    def __init__(self):
        super().__init__(daemon=True)
        self._watched, self._over = None, threading.Event()

    def run(self):
        before = None
        while not clock.wait(self._over, _PATIENCE):
            watched = self._watched
            if watched is not None and watched is before:
                for held in watched or list(running().held):
                    held.let_go()
                watched.clear()
            before = watched

    @contextmanager
    def watching(self, likeliest=()):
        self._watched = list(likeliest)
        try:
            yield
        finally:
            self._watched = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._over.set()
        self.join()


class _Run:
    def __init__(self, ur, device, program, settle, watchdog):
        self.ur, self.program, self.settle, self.watchdog = ur, program, settle, watchdog
        self.calls = schedule(program)
        self.resources = Resources(ur, device, program)
        self.model = model.Model(program)
        #: By call: events that have not been released, and mapped addresses. By appends: command buffers.
        self.events, self.mappings, self.command_buffers = {}, {}, {}

    def record(self, appends):
        ur, resources = self.ur, self.resources
        profiling = any(queue.profiling for queue in self.program.queues)
        recording = CommandBuffer(
            resources.objects, isInOrder=self.program.in_order, enableProfiling=profiling
        )
        points = {}
        for call in appends:
            values = commands.arguments(resources, call.step, appended=True)
            with _making(call):
                points[call] = recording.append(
                    call.function, [points[each] for each in call.waits], **values
                )
            if ur.recorder.failures:
                return
        recording.finalize()
        self.command_buffers[appends] = recording.handle

    def _flush(self):
        with self.watchdog.watching():
            flush_unless_it_waits(self.ur, self.resources.queues.values())

    def _report_early(self, call, holds, complaint, seen=None):
        """The call got past a hold. If a command on the way has no event, that may be the one that did."""
        hold = next((hold for hold in holds if self.events[hold].active), None)
        if not hold:
            return
        unseen = [
            each
            for each in self.calls
            if each in call.after and hold in each.after and each not in self.events
        ]
        guilty = unseen[0] if unseen else call
        with _labelled(guilty):
            symptom = f"{guilty.function} {'did not hold back what follows it' if unseen else complaint}"
            self.events[hold].check(False, symptom, seen, returned="" if unseen else call.function)

    def _expect_pending(self, holds):
        """Nothing behind these holds has completed. The earliest command that has did not wait."""
        if not any(self.events[hold].active for hold in holds):
            return
        self._flush()
        self.events[holds[0]].settle(seconds=self.settle)
        # Latest first: a command that completes during this loop must not be blamed for its producer.
        early = None
        for call, event in reversed(self.events.items()):
            if any(hold in call.after for hold in holds) and status(self.ur, event) == "COMPLETE":
                early = call
        if early:
            behind = [hold for hold in holds if hold in early.after]
            seen = status(self.ur, self.events[early])  # a reproducer repeats the latest query
            self._report_early(early, behind, "completed before its dependency", seen)

    def _release(self, kind, which):
        ur, resources = self.ur, self.resources
        if kind == "usm":
            ur.urUSMFree(resources.objects.context, resources.take(which))
        elif kind == "buffers":
            ur.urMemRelease(resources.take(which))
        elif kind == "events":
            ur.urEventRelease(self.events.pop(which))
        elif kind == "queues":
            ur.urQueueRelease(resources.queues.pop(which))
        elif kind == "kernel":
            ur.urKernelRelease(resources.kernel)
        else:
            ur.urCommandBufferReleaseExp(self.command_buffers.pop(which))

    def _release_early(self, call):
        holds = [each for each in self.calls if each.function == HOLD and each in call.after]
        self._expect_pending(holds)
        if call.releases in ("usm", "command_buffers"):  # these wait for the commands that use them
            self._flush()
        with self.watchdog.watching(self.events[hold] for hold in holds):
            self._release(call.releases, call.subject)
        if not self.ur.recorder.failures:
            self._report_early(call, holds, "returned while a command that reads the memory was pending")

    def _use_mapping(self, call):
        """The host's part, between a map and its unmap."""
        step = call.step
        view = self.resources.objects.memory.view(self.mappings[call.subject], step.region[0])
        if step.flags != "WRITE_INVALIDATE_REGION":
            with _labelled(call.subject):
                view.expect(self.model.window(step, step.target), f"{MAP} showed the wrong bytes")
        if model.writes(step):
            view.write(model.mapped_data(step))

    def _staged(self, call):
        """A blocking call has read its source when it returns. So it gets a copy, to overwrite then."""
        source = call.blocking and call.step and call.step.source
        if source and self.program.kind(source) == "input":
            return self.resources.objects.memory.host(model.initial(self.program, source.memory))
        return None

    def _arguments(self, call, staged):
        events = [self.events[each] for each in call.waits]
        if call.step and call.step.wrapped_events:
            events = [event if isinstance(event, Held) else self.resources.wrapped(event) for event in events]
        waits = self.resources.padded(events, call.padding)
        if call.function == WAIT:
            return {"phEventWaitList": waits}
        values = {"hQueue": self.resources.queues[call.queue]}
        if call.function == FINISH:
            return values
        if call.function == UNMAP:
            buffer = self.resources.memory[call.step.target.memory]
            values |= {"hMem": buffer, "pMappedPtr": self.mappings[call.subject]}
        elif call.step:
            values |= commands.arguments(self.resources, call.step, of=staged)
            if blocking := commands.command_of(self.program, call.step).blocking:
                values[blocking] = call.blocking
        elif call.appends:
            values["hCommandBuffer"] = self.command_buffers[call.appends]
        if waits:
            values["phEventWaitList"] = waits
        return values | {"phEvent": OUT if call.event else None}

    def _call(self, call):
        holds = [hold for hold in call.holding if hold in call.after]
        if call.blocking:
            self._expect_pending(holds)
        if call.function == UNMAP:
            self._use_mapping(call)
        if self.ur.recorder.failures:
            return
        staged = self._staged(call)
        values = self._arguments(call, staged)
        if call.blocking:
            self._flush()
            for position, hold in enumerate(holds, 1):
                self.events[hold].let_go_after(position * self.settle)
        with _making(call), self.watchdog.watching(self.events[hold] for hold in holds):
            make = partial(self.ur.call, call.function, **values)
            answer = elsewhere(make) if call.step and call.step.new_thread else make()
        if self.ur.recorder.failures:
            return
        if staged:
            staged.write(pattern(staged.size, seed=0))
        if call.completes:
            self._report_early(call, holds, "returned before its dependency had completed")
        if call.function == MAP:
            answer, self.mappings[call] = answer if call.event else (None, answer)
        if call.event:
            self.events[call] = answer
        for effect in effects([call]):
            self.model.apply(effect.step)

    def make(self, call):
        if call.function == HOLD:
            self.events[call] = hold_event(
                self.ur, self.resources.objects.context, self.resources.objects.device
            )
        elif call.function == LET_GO:
            self._expect_pending([call.subject])
            self.events[call.subject].let_go()
        elif call.releases:
            self._release_early(call)
        else:
            self._call(call)

    def compare(self):
        """Every allocation that is left, with its guards."""
        kept = self.resources.operands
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
        with _Watchdog() as watchdog:
            _Run(ur, device, program, settle, watchdog).run()
    except (UrError, UnwrittenOutput) as error:
        record_error(error)
    finally:
        let_go_of_held_events()
        ur.release_all(lambda error: record_error(error, " in teardown"))
