"""Every command that a queue takes: how to set it up, enqueue it and see its effect.

    @pytest.mark.parametrize("command", each_command())
    def test_something(ur, queue, memory, kernels, command):
        job = command.prepare(Bench(memory, kernels))
        event = job.enqueue(queue, phEventWaitList=[...], phEvent=OUT)
        ur.urEventWait(phEventWaitList=[event])
        job.expect_done("the command had no effect")

A job is enqueued once. Prepare it before you hold an event.
"""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import pytest

from conformance.order.bench import GLOBAL_NAME, SIZE, Bench, Place, contents, image_region
from fixtures import LAUNCH, OUT, checks, current_spec, launch_arguments, needs
from urcts.runtime.releases import spelled

ORIGIN = (0, 0, 0)
#: The first migration flag, which releases name differently.
TO_DEVICE = next(iter(current_spec().enums["ur_usm_migration_flag_t"].members))


@dataclass
class Job:
    """One command, ready to enqueue. It moves `source` to `target`; either may be absent."""

    arguments: dict
    source: Place | None = None
    target: Place | None = None
    #: The `contents` of the target once it has run.
    result: str | int = "data"
    #: Whether other commands may write the source, and the target, until this one starts.
    open_source: bool = True
    open_target: bool = True
    #: Takes the queue and the call's outputs, and gives the event among them.
    on_enqueued: Callable | None = None
    bench: Bench = field(init=False)
    function: str = field(init=False)

    def enqueue(self, queue, **more):
        """Keywords are the entry point's own. Gives the event, if `phEvent=OUT` asked for one."""
        outputs = self.bench.ur.call(self.function, hQueue=queue, **{**self.arguments, **more})
        return self.on_enqueued(queue, outputs) if self.on_enqueued else outputs

    def produce(self, queue):
        """Enqueue what a `late` job depends on. If the job runs first, it reads blanks or is overwritten."""
        if self.source and self.open_source:
            self.source.put(queue, self.bench.staged("data", self.source))
        if self.target and self.open_target and self.target.put:
            self.target.put(queue, self.bench.staged("blank", self.target))

    def expect_done(self, symptom):
        return not self.target or self.bench.expect(self.target, self.result, symptom)


@dataclass(frozen=True)
class Command:
    name: str
    function: str
    #: Its `ur_command_t`.
    type: str
    set_up: Callable

    def _parameters(self):
        spec = current_spec()
        return [parameter.name for parameter in spec.functions[spelled(spec, self.function)].parameters]

    @property
    def blocking(self):
        """The name of the parameter that makes it block, if it has one."""
        return next((name for name in self._parameters() if name.startswith("blocking")), None)

    @property
    def waits(self):
        return "phEventWaitList" in self._parameters()

    def prepare(self, bench, size=SIZE, late=False, pinned=True, blocks=False):
        """With `late`, the job has the right effect only if it runs after its `produce`."""
        job = self.set_up(bench, size, partial(bench.host, pinned=pinned))
        job.bench, job.function = bench, self.function
        if self.blocking:
            job.arguments[self.blocking] = False
        if blocks and self.blocking == "blockingWrite":  # it may copy its source and return at once
            job.open_source = False
        if job.source:
            bench.store(job.source, "blank" if late and job.open_source else "data")
        if job.target and job.open_target:
            bench.store(job.target, "blank")
        for place in filter(None, (job.source, job.target) if late else ()):
            bench.staged("data", place)
            bench.staged("blank", place)
        return job


def rectangle(size, *sides):
    """All `size` bytes as two slices of two rows."""
    arguments = {"region": (size // 4, 2, 2)}
    for side in sides:
        arguments |= {f"{side}Origin": ORIGIN, f"{side}RowPitch": size // 4, f"{side}SlicePitch": size // 2}
    return arguments


def _buffer_range(bench, size):
    buffer = bench.buffer(size)
    return buffer, {"hBuffer": buffer.handle, "offset": 0, "size": size}


def _buffer_rectangle(bench, size):
    buffer = bench.buffer(size)
    return buffer, {"hBuffer": buffer.handle, **rectangle(size, "buffer", "host")}


def _image_region(bench, size):
    image = bench.image(size)
    whole = {"origin": ORIGIN, "region": image_region(size), "rowPitch": 0, "slicePitch": 0}
    return image, {"hImage": image.handle, **whole}


def _variable(bench, _size):
    variable = bench.device_global()
    return variable, {"hProgram": variable.handle, "name": GLOBAL_NAME, "count": SIZE, "offset": 0}


def _read(make, bench, size, host):
    source, arguments = make(bench, size)
    target = host(source.size)
    return Job({**arguments, "pDst": target.handle}, source, target)


def _write(make, bench, size, host):
    target, arguments = make(bench, size)
    source = host(target.size)
    return Job({**arguments, "pSrc": source.handle}, source, target, open_source=bool(source.put))


def _buffer_copy(bench, size, _host, rectangular=False):
    source, target = bench.buffer(size), bench.buffer(size)
    extent = rectangle(size, "src", "dst") if rectangular else {"srcOffset": 0, "dstOffset": 0, "size": size}
    return Job({"hBufferSrc": source.handle, "hBufferDst": target.handle, **extent}, source, target)


def _image_copy(bench, size, _host):
    source, target = bench.image(size), bench.image(size)
    extent = {"srcOrigin": ORIGIN, "dstOrigin": ORIGIN, "region": image_region(size)}
    return Job({"hImageSrc": source.handle, "hImageDst": target.handle, **extent}, source, target)


def fill_pattern(size):
    return {"pPattern": contents(size, size), "patternSize": size}


def _buffer_fill(bench, size, _host):
    target, arguments = _buffer_range(bench, size)
    return Job({**arguments, **fill_pattern(4)}, target=target, result=4)


def _usm_fill(pattern_size, bench, size, _host, rows=False):
    target = bench.usm("device", size)
    extent = {"pitch": size // 4, "width": size // 4, "height": 4} if rows else {"size": size}
    return Job({"pMem": target.handle, **extent, **fill_pattern(pattern_size)}, None, target, pattern_size)


def _usm_copy(source_kind, target_kind, bench, size, _host, rows=False):
    source, target = bench.usm(source_kind, size), bench.usm(target_kind, size)
    row = size // 4
    extent = {"dstPitch": row, "srcPitch": row, "width": row, "height": 4} if rows else {"size": size}
    return Job({"pDst": target.handle, "pSrc": source.handle, **extent}, source, target)


def _hint(choice, bench, size, _host):
    data = bench.usm("shared", size)
    return Job({"pMem": data.handle, "size": size, **choice}, source=data)


def _map(flags, bench, size, _host):
    buffer, arguments = _buffer_range(bench, size)
    job = Job({**arguments, "mapFlags": flags}, buffer)

    def unmap(address):
        bench.ur.urEnqueueMemUnmap(bench.memory.queue, buffer.handle, address)
        bench.ur.urQueueFinish(bench.memory.queue)

    def mapped(_queue, outputs):
        event, address = outputs if isinstance(outputs, tuple) else (None, outputs)
        if flags == "READ":
            job.target = Place(address, size, None, None, bench.memory.view(address, size))
        bench.ur.defer(unmap, address)
        return event

    job.on_enqueued = mapped
    return job


def _unmap(flags, bench, size, _host):
    buffer = bench.buffer(size)
    bench.store(buffer, "blank" if flags == "WRITE" else "data")
    address = bench.ur.urEnqueueMemBufferMap(bench.memory.queue, buffer.handle, True, flags, 0, size)
    if flags == "WRITE":
        bench.memory.view(address, size).write(contents("data", size))
    return Job({"hMem": buffer.handle, "pMappedPtr": address}, target=buffer, open_target=False)


def _launch(bench, size, _host):
    source, target = bench.buffer(size), bench.buffer(size)
    range_ = launch_arguments(size // 4, [target.handle, source.handle], offset=0)
    return Job({"hKernel": bench.kernel("basic.copy"), **range_}, source, target)


def _submission(bench, size, _host):
    needs("COMMAND_BUFFER_SUPPORT_EXP")
    source, target = bench.buffer(size), bench.buffer(size)
    commands = bench.ur.urCommandBufferCreateExp(
        bench.context, bench.device, {"enableProfiling": bench.profiling}
    )
    bench.ur.urCommandBufferAppendMemBufferCopyExp(commands, source.handle, target.handle, 0, 0, size)
    bench.ur.urCommandBufferFinalizeExp(commands)
    return Job({"hCommandBuffer": commands}, source, target)


def _host_task(bench, size, _host):
    needs("ENQUEUE_HOST_TASK_SUPPORT_EXP")
    source, target = bench.usm("host", size), bench.usm("host", size)

    def copy(_data):
        ctypes.memmove(int(target.handle), int(source.handle), size)

    return Job({"pfnHostTask": copy}, source, target)


def _native_command(_bench, _size, _host):
    needs("ENQUEUE_NATIVE_COMMAND_SUPPORT_EXP")
    return Job({"pfnNativeEnqueue": lambda _queue, _data: None})


def _timestamp(_bench, _size, _host):
    needs("TIMESTAMP_RECORDING_SUPPORT_EXP")
    return Job({"phEvent": OUT})


def _allocation(bench, size, _host):
    needs("ASYNC_USM_ALLOCATIONS_SUPPORT_EXP")

    def free(queue, address):
        bench.ur.urEnqueueUSMFreeExp(queue, pMem=address)
        bench.ur.urQueueFinish(queue)

    def allocated(_queue, outputs):
        address, event = outputs if isinstance(outputs, tuple) else (outputs, None)
        bench.ur.defer(free, bench.memory.queue, address)
        return event

    return Job({"size": size}, on_enqueued=allocated)


def _free(bench, size, _host):
    needs("ASYNC_USM_ALLOCATIONS_SUPPORT_EXP")
    address = bench.ur.urEnqueueUSMDeviceAllocExp(bench.memory.queue, size=size)
    bench.ur.urQueueFinish(bench.memory.queue)
    return Job({"pMem": address})


def _nothing(_bench, _size, _host):
    return Job({})


#: A name for case ids, the entry point without `urEnqueue`, the command type and the set-up.
_TABLE = [
    ("marker", "EventsWait", "EVENTS_WAIT", _nothing),
    ("barrier", "EventsWaitWithBarrier", "EVENTS_WAIT_WITH_BARRIER", _nothing),
    ("barrier_ext", "EventsWaitWithBarrierExt", "EVENTS_WAIT_WITH_BARRIER", _nothing),
    ("buffer_read", "MemBufferRead", "MEM_BUFFER_READ", partial(_read, _buffer_range)),
    ("buffer_write", "MemBufferWrite", "MEM_BUFFER_WRITE", partial(_write, _buffer_range)),
    ("buffer_copy", "MemBufferCopy", "MEM_BUFFER_COPY", _buffer_copy),
    ("buffer_fill", "MemBufferFill", "MEM_BUFFER_FILL", _buffer_fill),
    ("rect_read", "MemBufferReadRect", "MEM_BUFFER_READ_RECT", partial(_read, _buffer_rectangle)),
    ("rect_write", "MemBufferWriteRect", "MEM_BUFFER_WRITE_RECT", partial(_write, _buffer_rectangle)),
    ("rect_copy", "MemBufferCopyRect", "MEM_BUFFER_COPY_RECT", partial(_buffer_copy, rectangular=True)),
    ("image_read", "MemImageRead", "MEM_IMAGE_READ", partial(_read, _image_region)),
    ("image_write", "MemImageWrite", "MEM_IMAGE_WRITE", partial(_write, _image_region)),
    ("image_copy", "MemImageCopy", "MEM_IMAGE_COPY", _image_copy),
    ("map_read", "MemBufferMap", "MEM_BUFFER_MAP", partial(_map, "READ")),
    ("map_invalidate", "MemBufferMap", "MEM_BUFFER_MAP", partial(_map, "WRITE_INVALIDATE_REGION")),
    ("unmap_read", "MemUnmap", "MEM_UNMAP", partial(_unmap, "READ")),
    ("unmap_write", "MemUnmap", "MEM_UNMAP", partial(_unmap, "WRITE")),
    ("usm_fill", "USMFill", "USM_FILL", partial(_usm_fill, 4)),
    ("usm_fill_long_pattern", "USMFill", "USM_FILL", partial(_usm_fill, 256)),
    ("usm_fill_2d", "USMFill2D", "USM_FILL_2D", partial(_usm_fill, 4, rows=True)),
    ("usm_copy", "USMMemcpy", "USM_MEMCPY", partial(_usm_copy, "device", "device")),
    ("usm_copy_to_host", "USMMemcpy", "USM_MEMCPY", partial(_usm_copy, "device", "host")),
    ("usm_copy_from_host", "USMMemcpy", "USM_MEMCPY", partial(_usm_copy, "host", "shared")),
    ("usm_copy_2d", "USMMemcpy2D", "USM_MEMCPY_2D", partial(_usm_copy, "device", "host", rows=True)),
    ("usm_prefetch", "USMPrefetch", "USM_PREFETCH", partial(_hint, {"flags": TO_DEVICE})),
    ("usm_advise", "USMAdvise", "USM_ADVISE", partial(_hint, {"advice": "DEFAULT"})),
    ("global_read", "DeviceGlobalVariableRead", "DEVICE_GLOBAL_VARIABLE_READ", partial(_read, _variable)),
    ("global_write", "DeviceGlobalVariableWrite", "DEVICE_GLOBAL_VARIABLE_WRITE", partial(_write, _variable)),
    ("launch", LAUNCH.removeprefix("urEnqueue"), "KERNEL_LAUNCH", _launch),
    ("command_buffer", "CommandBufferExp", "ENQUEUE_COMMAND_BUFFER_EXP", _submission),
    ("timestamp", "TimestampRecordingExp", "TIMESTAMP_RECORDING_EXP", _timestamp),
    ("host_task", "HostTaskExp", "HOST_TASK_EXP", _host_task),
    ("native_command", "NativeCommandExp", "ENQUEUE_NATIVE_EXP", _native_command),
    ("usm_alloc", "USMDeviceAllocExp", "ENQUEUE_USM_DEVICE_ALLOC_EXP", _allocation),
    ("usm_free", "USMFreeExp", "ENQUEUE_USM_FREE_EXP", _free),
]
COMMANDS = {name: Command(name, f"urEnqueue{function}", *rest) for name, function, *rest in _TABLE}
#: Not in the table, since a GPU's driver makes this copy in the call, which would use up every hold.
HOST_COPY = Command("host_copy", "urEnqueueUSMMemcpy", "USM_MEMCPY", partial(_usm_copy, "host", "host"))


def each_command(wanted=lambda command: True, **claim):
    """Parameters for the commands that this release has. Each case checks its own entry point."""
    return [
        pytest.param(command, id=command.name, marks=checks(command.function, **claim))
        for command in COMMANDS.values()
        if spelled(current_spec(), command.function) and wanted(command)
    ]
