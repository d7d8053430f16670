"""One command in one setting, with every check that applies there. It runs in the sandbox."""

from contextlib import contextmanager, nullcontext
from functools import partial

from conformance.crossed.dimensions import PENDING_LISTS, SIZES, dimensions_of
from conformance.crossed.jobs import job_for
from conformance.support.command_buffers import CommandBuffer
from conformance.support.commands import COMMANDS
from conformance.support.devices import other_devices
from conformance.support.handles import release
from conformance.support.objects import OUT_OF_ORDER, Objects
from conformance.support.operands import blank
from conformance.support.ordering import BlockedProducer, expect_complete, small_command, status
from conformance.support.origins import queue_from, wrapped_event
from conformance.support.pair import SharedContext
from conformance.support.references import (
    FORGOTTEN,
    Counts,
    expect_no_forgotten_reference,
    retire,
)
from conformance.support.threads import elsewhere
from conformance.support.waiting import PATIENCE, eventually
from fixtures import LAUNCH, OUT, Handle, UrError, check, current_spec, launch_arguments, needs
from fixtures.checking import record_error
from fixtures.heap import set_heap
from urcts.results.patterns import matches_any

_FLAGS = {
    ("order", "out_of_order"): OUT_OF_ORDER,
    ("profiling", "on"): "PROFILING_ENABLE",
    ("submission", "batched"): "SUBMISSION_BATCHED",
    ("submission", "immediate"): "SUBMISSION_IMMEDIATE",
    ("hint", "priority_low"): "PRIORITY_LOW",
    ("hint", "priority_high"): "PRIORITY_HIGH",
    ("hint", "low_power"): "LOW_POWER_EVENTS_SUPPORT_EXP",
    ("hint", "discard_events"): "DISCARD_EVENTS",
    ("stream", "default"): "USE_DEFAULT_STREAM",
    ("stream", "synced"): "SYNC_WITH_DEFAULT_STREAM",
}
#: Seconds that a command has to run although it must not: in a first try, and in a careful one.
_SETTLE = {False: 0.002, True: 0.02}
#: A call that need not block may do so all the same, and then the hold ends after this many times that.
_PATIENCE = 10
#: How often a command is repeated, and how many references an adapter may keep for itself.
_REPEATS, _SLACK = 10, 7
#: For what is expected not to come: a release by a driver's thread, or a command's end.
_SHORT_PATIENCE = 0.05
#: Writing every block that is allocated or freed would take longer than the command.
_TOO_LARGE_FOR_THE_HEAP = 1 << 20

EARLY = "the command was done before its dependency"
STUCK = "a flushed command does not complete without a wait"
WRONG = "the command left the wrong bytes"


@contextmanager
def _by_itself():
    """An error in a check that nothing else needs does not end the trial."""
    try:
        yield
    except UrError as error:
        record_error(error)


class _Trial:
    def __init__(self, ur, device, command, setting, careful, patience):
        self.ur, self.command, self.settle, self.patience = ur, command, _SETTLE[careful], patience
        self.setting = {name: values[0] for name, values in dimensions_of(command).items()} | setting
        self.flags = {flag for pair, flag in _FLAGS.items() if pair in setting.items()}
        self.objects, self.producer = self._sides(device)
        self.queues, self.blocked, self.ahead = [], None, None

    def _sides(self, device):
        """The objects of the command's device, and those of the device that it waits for."""
        objects, devices = Objects(self.ur, device), self.setting["devices"]
        if devices == "one":
            return objects, objects
        (peer,) = other_devices(self.ur, self.ur.info(device, "PLATFORM"), 1)
        first, second = SharedContext(objects, [device, peer]).sides
        return {"first_of_two": (first, first), "second_of_two": (second, second)}.get(
            devices, (first, second)
        )

    def _new_queue(self, objects, origin="fresh", flags=()):
        self.queues.append(queue_from(objects, origin, flags))
        return self.queues[-1]

    def _recorded(self):
        kind = self.setting["recording"]
        if kind == "updatable":
            needs("COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP")
        descriptor = {"isInOrder": kind == "in_order", "isUpdatable": kind == "updatable"}
        commands = CommandBuffer(self.objects, enableProfiling=self.job.profiling, **descriptor)
        wanted = self.setting["event"] != "none" and kind != "in_order"  # which ignores sync points
        self.job.append(commands, pSyncPoint=OUT if wanted else None)
        commands.finalize()
        return partial(commands.submit, self.queue)

    def _captured(self):
        needs("GRAPH_RECORD_AND_REPLAY_SUPPORT_EXP")
        self.ur.urQueueBeginGraphCaptureExp(self.queue)
        try:
            self.job.enqueue(self.queue)
        finally:  # a queue must not be left capturing
            graph = self.ur.urQueueEndGraphCaptureExp(self.queue)
        return partial(self.ur.urEnqueueGraphExp, self.queue, self.ur.urGraphInstantiateGraphExp(graph))

    def _call(self, function, *arguments, **keywords):
        """With the setting's inputs, and on its thread."""

        def call():
            with self.ur.guarding_inputs() if self.setting["inputs"] == "guarded" else nullcontext():
                return function(*arguments, **keywords)

        return elsewhere(call) if self.setting["thread"] == "new" else call()

    def _options(self, waits):
        options = {"phEventWaitList": waits} if waits else {}
        options |= {"phEvent": OUT} if self.setting["event"] != "none" else {}
        return options | ({self.command.blocking: True} if self.setting["blocking"] == "yes" else {})

    def _repeat(self):
        """Afterwards all that the command uses has been long in use, and has gained no references."""
        ur, job = self.ur, self.job
        waits = self.complete if self.command.waits else []
        images = [each.argument for each in (job.source, job.target) if each and each.kind == "image"]
        counts = Counts(
            ur, None, [self.queue, *waits, *(each for each in job.handles() if each not in images)]
        )
        paired = self.command.undo or self.command.undoes  # so it must be reset before each repeat
        for _ in range(_REPEATS if job.shape.width < _TOO_LARGE_FOR_THE_HEAP else 1):
            event = self.submit(**self._options(waits))
            ur.urQueueFinish(self.queue)
            if event:
                release(ur, event)
            if paired:
                job.reset()
        counts.expect_near_start(_SLACK, self.patience)
        if not paired:
            job.reset()

    def _prepare(self):
        """Everything that may allocate, since on a GPU that may wait for a held event."""
        setting, objects = self.setting, self.objects
        self.queue = self._new_queue(objects, setting["queue"], self.flags)
        self.job = job = job_for(objects, self.command, setting)
        routes = {"direct": lambda: partial(job.enqueue, self.queue), "recorded": self._recorded}
        self.submit = self._call(routes.get(setting["route"], self._captured))
        batched = ["SUBMISSION_BATCHED"] * (setting["producer"] == "batched")
        self.producers_queue = self._new_queue(self.producer, flags=batched)
        self.other_queue = self._new_queue(objects)
        self.complete = [small_command(objects, self.other_queue) for _ in range(2)]
        self.ur.urQueueFinish(self.other_queue)
        self.witness = None
        if setting["end"] == "consumer" and job.target and job.target.get:
            self.witness = objects.operand(objects.operands.counterpart(job.target), blank(job.target.size))
        if setting["before"] == "repeats":
            self._repeat()
        elif setting["before"] == "refused_call":
            too_many = 2 * self.ur.info(objects.device, "MAX_WORK_GROUP_SIZE")
            self.impossible = launch_arguments(too_many, [bytes(4)], too_many, offset=0)
            self.impossible["hKernel"] = objects.kernel("basic.nothing")

    def _hold(self):
        """Put a producer of the job's inputs behind a held event. Gives the command's wait list."""
        ur, objects, job, waits = self.ur, self.objects, self.job, self.setting["waits"]
        if waits == "idle":
            return []
        operands = [each for each in (job.source, job.target) if each and each.put]
        # Memory objects follow the events of a command's own wait list. USM may belong to one device.
        migrates = waits in PENDING_LISTS and all(isinstance(each.argument, Handle) for each in operands)
        late = self.producer is objects or migrates
        # A GPU's driver may block in a copy from host to host, and so use up the hold.
        late = late and not any(each.kind in ("use_host_pointer", "alloc_host_pointer") for each in operands)
        if late:
            job.make_late()
        self.blocked = BlockedProducer(self.producer, [job] * late, self.producers_queue)
        self.blocked.held.let_go_after(_PATIENCE * self.settle)
        event = self.blocked.event
        if waits not in PENDING_LISTS:
            if OUT_OF_ORDER in self.flags:
                ur.urEnqueueEventsWaitWithBarrier(self.queue, phEventWaitList=[event])
            else:
                scratch = objects.make_scratch()
                ur.urEnqueueMemBufferFill(self.queue, scratch, bytes(4), 4, 0, 4, phEventWaitList=[event])
            return self.complete if waits == "complete" else []
        match self.setting["producer"]:
            case "same_queue":
                event = self.ahead = small_command(objects, self.queue, event)
            case "wrapped":
                event = wrapped_event(self.producer, event)
            case "barrier":
                event = ur.urEnqueueEventsWaitWithBarrier(
                    self.producers_queue, phEventWaitList=[event], phEvent=OUT
                )
                self.blocked.held.flush(self.producers_queue)
        return {"one": [event], "first": [event, self.complete[0]], "last": [*self.complete * 9, event]}[
            waits
        ]

    def _refused_call(self, waits):
        """It has the command's wait list, and must leave no trace in the queue."""
        event = self.ur.poisoned("ur_event_handle_t", initial=0)
        self.ur.result(LAUNCH, hQueue=self.queue, phEventWaitList=waits, phEvent=event, **self.impossible)

    def _let_go_soon(self):
        if self.blocked:
            self.blocked.held.let_go_after(self.settle)

    def _expect_let_go(self, symptom):
        return not self.blocked or self.blocked.held.check(False, symptom)

    def _enqueue(self, waits):
        job, blocks = self.job, self.setting["blocking"] == "yes"
        if blocks:
            self._let_go_soon()
        event = self._call(self.submit, **self._options(waits))
        if blocks and self.command.blocking == "blockingWrite":  # which promises only to have read its source
            job.source.write(blank(job.source.size))
        elif blocks:
            self._expect_let_go("a blocking call returned before its dependency")
            if job.target and job.target.on_host:
                job.expect_done("a blocking call returned without its data")
        if event and self.setting["event"] != "kept":
            release(self.ur, event)
        return event if self.setting["event"] == "kept" else None

    def _last_event(self, event):
        """One that completes no sooner than the command."""
        if self.setting["end"] == "marker":
            return self.ur.urEnqueueEventsWait(self.queue, phEvent=OUT)
        if event:
            return event
        if OUT_OF_ORDER in self.flags:
            return self.ur.urEnqueueEventsWaitWithBarrier(self.queue, phEvent=OUT)
        return small_command(self.objects, self.queue)

    def _await(self, event):
        ur, end = self.ur, self.setting["end"]
        if end == "finish":
            self._let_go_soon()
            ur.urQueueFinish(self.queue)
            return
        last = self._last_event(event)
        if end in ("poll", "consumer"):
            ur.urQueueFlush(self.queue)
        if end == "consumer":
            last = small_command(self.objects, self.other_queue, last)
            if self.witness:
                self.job.target.get(self.other_queue, self.witness.argument)
                last = small_command(self.objects, self.other_queue)
        self._let_go_soon()
        if end == "poll":
            done = eventually(lambda: status(ur, last) == "COMPLETE", 3 * self.patience(STUCK))
            if check(done, STUCK):
                return
        ur.urEventWait(phEventWaitList=[last])

    def _check_event(self, event):
        ur, direct = self.ur, self.setting["route"] == "direct"
        check.equal(ur.info(event, "COMMAND_QUEUE"), self.queue, "the event names another queue")
        check.equal(ur.info(event, "CONTEXT"), self.objects.context, "the event names another context")
        expect_complete(ur, event, "the event of a finished command is not complete")
        found = ur.info(event, "COMMAND_TYPE")
        if direct and self.command.type in current_spec().enums["ur_command_t"].members:
            name = found if found.known else "no ur_command_t"
            check.equal(found, self.command.type, f"the command type is {name}, expected {self.command.type}")
        is_wrapper = self.setting["queue"] == "wrapped"  # which need not take the flags that it is given
        if "PROFILING_ENABLE" not in (ur.info(self.queue, "FLAGS") if is_wrapper else self.flags):
            return
        start, end = (
            ur.query("urEventGetProfilingInfo", f"COMMAND_{name}", event) for name in ("START", "END")
        )
        if check(end > 0, "the event has no stamp for its end", end):
            check(start <= end, "END is before START", (start, end))
            if self.ahead and self.job.target:
                before = ur.query("urEventGetProfilingInfo", "COMMAND_END", self.ahead)
                check(start >= before, "it started before its dependency ended", (before, start))

    def run(self):
        ur = self.ur
        call_off = expect_no_forgotten_reference(ur, self.objects.context, patience=self.patience(FORGOTTEN))
        try:
            self._prepare()
            waits = self._hold()
            if self.setting["before"] == "refused_call":
                self._refused_call(waits)
            event = self._enqueue(waits)
            self._call(self._await, event)
            in_order = self._expect_let_go(EARLY)
            if self.blocked:
                self.blocked.unblock()
                ur.urQueueFinish(self.producers_queue)
            if not in_order:  # whatever else is wrong then follows from that, and is a race
                ur.urQueueFinish(self.queue)
            elif self.job.expect_done(WRONG) and self.witness:
                self.witness.expect(self.job.expected, "a consumer did not see the command's effect")
            if event and in_order:
                with _by_itself():
                    self._check_event(event)
            retire(ur, *self.queues)
        except BaseException:
            call_off()
            raise


def trial(ur, device, name, setting, careful, explained, expected):
    """Some checks wait for a while before they fail. That is cut short for the symptoms of the last two."""

    def patience(symptom):
        return 0 if symptom in explained else _SHORT_PATIENCE if matches_any(expected, symptom) else PATIENCE

    large = SIZES.get(setting.get("size"), 0) > _TOO_LARGE_FOR_THE_HEAP
    set_heap("untouched" if large else setting.get("heap", "zeroed"))
    _Trial(ur, device, COMMANDS[name], setting, careful, patience).run()
