"""The table of commands. Tests of bytes, order, recording, leaks, threads and several devices draw from it.

`jobs.py` makes a row ready to enqueue. docs/writing-tests.md shows how to add one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pytest

from conformance.support import command_arguments as arguments
from conformance.support import command_set_up as set_up
from conformance.support import models, shapes
from conformance.support.command_arguments import Arguments
from conformance.support.geometry import Shape
from fixtures import LAUNCH, Bytes, checks, current_spec
from urcts.runtime import names
from urcts.runtime.releases import spelled
from urcts.spec import Function

if TYPE_CHECKING:
    from conformance.support.jobs import Job


@dataclass(frozen=True)
class Undo:
    """The command that gives back the address which another one returns."""

    function: str
    #: The other command's output, and this one's parameter for it.
    output: str
    parameter: str
    #: This one's parameter for the other command's source, if it needs that.
    source: str = ""


UNMAP = Undo("urEnqueueMemUnmap", "ppRetMap", "pMappedPtr", "hMem")
FREE = Undo("urEnqueueUSMFreeExp", "ppMem", "pMem")


@dataclass(frozen=True)
class Command:
    #: For case ids.
    name: str
    function: str
    #: Its `ur_command_t`, or None if the header has none for it.
    type: str | None
    #: The kinds of operand that it reads and writes, as operands.py names them. None for no such side.
    source: str | None = None
    target: str | None = None
    geometry: shapes.Geometry = shapes.LINE
    #: From the source, the target and the shape. Some take a keyword as well, such as `flags`.
    arguments: Callable[..., Arguments] = arguments.nothing
    model: models.Model = models.copy
    set_up: "Callable[[Job], Arguments] | None" = None
    undo: Undo | None = None
    #: Capabilities beside those that its entry point and its operands need.
    needs: tuple[str, ...] = ()

    def _declared(self) -> Function | None:
        return current_spec().functions.get(spelled(current_spec(), self.function) or "")

    def _parameters(self) -> list[str]:
        declared = self._declared()
        return [parameter.name for parameter in declared.parameters] if declared else []

    @property
    def codes(self) -> list[str]:
        """Those that the header lists for it."""
        declared = self._declared()
        return list(declared.codes) if declared else []

    @property
    def blocking(self) -> str | None:
        """The name of the parameter that makes it block, if it has one."""
        return next((name for name in self._parameters() if name.startswith("blocking")), None)

    @property
    def waits(self) -> bool:
        return "phEventWaitList" in self._parameters()

    @property
    def append(self) -> str | None:
        """The entry point that records it in a command buffer, if this or a supported release has one."""
        name = f"urCommandBufferAppend{self.function.removeprefix('urEnqueue').removesuffix('Exp')}Exp"
        exists = name in current_spec().functions or names.is_known(name)
        return name if exists and name not in WITHOUT_A_ROW else None

    @property
    def undoes(self) -> bool:
        """It gives back what its set-up got, so it can run only once."""
        return self.function in (UNMAP.function, FREE.function)

    def entry_point(self, appended: bool) -> str:
        if not appended:
            return self.function
        assert self.append, f"{self.name} cannot be appended"
        return self.append

    def result(self, source: Bytes | None, target: Bytes, shape: Shape) -> Bytes:
        """What the whole target holds afterwards. A fill's source is its unit, and has no window."""
        after = np.array(target)
        read = (
            None if source is None or self.model is models.fill else shape.source.window(source, shape.region)
        )
        self.model(shape.target.window(after, shape.region), read, shape.unit)
        return after


# fmt: off
_ROWS = [
    Command("marker", "urEnqueueEventsWait", "EVENTS_WAIT"),
    Command("barrier", "urEnqueueEventsWaitWithBarrier", "EVENTS_WAIT_WITH_BARRIER"),
    Command("barrier_ext", "urEnqueueEventsWaitWithBarrierExt", "EVENTS_WAIT_WITH_BARRIER"),
    Command("buffer_read", "urEnqueueMemBufferRead", "MEM_BUFFER_READ",
            "buffer", "plain", shapes.LINE, arguments.buffer_read),
    Command("buffer_write", "urEnqueueMemBufferWrite", "MEM_BUFFER_WRITE",
            "plain", "buffer", shapes.LINE, arguments.buffer_write),
    Command("buffer_copy", "urEnqueueMemBufferCopy", "MEM_BUFFER_COPY",
            "buffer", "buffer", shapes.LINE, arguments.buffer_copy),
    Command("buffer_fill", "urEnqueueMemBufferFill", "MEM_BUFFER_FILL",
            "value", "buffer", shapes.FILL, arguments.buffer_fill, models.fill),
    Command("rect_read", "urEnqueueMemBufferReadRect", "MEM_BUFFER_READ_RECT",
            "buffer", "plain", shapes.BOX, arguments.rect_read),
    Command("rect_write", "urEnqueueMemBufferWriteRect", "MEM_BUFFER_WRITE_RECT",
            "plain", "buffer", shapes.BOX, arguments.rect_write),
    Command("rect_copy", "urEnqueueMemBufferCopyRect", "MEM_BUFFER_COPY_RECT",
            "buffer", "buffer", shapes.BOX, arguments.rect_copy),
    Command("image_read", "urEnqueueMemImageRead", "MEM_IMAGE_READ",
            "image", "plain", shapes.FROM_PIXELS, arguments.image_read),
    Command("image_write", "urEnqueueMemImageWrite", "MEM_IMAGE_WRITE",
            "plain", "image", shapes.TO_PIXELS, arguments.image_write),
    Command("image_copy", "urEnqueueMemImageCopy", "MEM_IMAGE_COPY",
            "image", "image", shapes.PIXELS, arguments.image_copy),
    Command("bindless_copy", "urBindlessImagesImageCopyExp", None,
            "device", "device", shapes.ALIGNED_ROWS, arguments.bindless_copy,
            needs=("BINDLESS_IMAGES_2D_USM_SUPPORT_EXP",)),
    Command("map_read", "urEnqueueMemBufferMap", "MEM_BUFFER_MAP",
            "buffer", "mapping", shapes.LINE, arguments.buffer_map, undo=UNMAP),
    Command("map_invalidate", "urEnqueueMemBufferMap", "MEM_BUFFER_MAP",
            "buffer", None, shapes.LINE, partial(arguments.buffer_map, flags="WRITE_INVALIDATE_REGION"),
            undo=UNMAP),
    Command("unmap_read", "urEnqueueMemUnmap", "MEM_UNMAP",
            None, "buffer", shapes.LINE, arguments.unmap, models.keep, partial(set_up.mapping, flags="READ")),
    Command("unmap_write", "urEnqueueMemUnmap", "MEM_UNMAP",
            "value", "buffer", shapes.LINE, arguments.unmap, set_up=partial(set_up.mapping, flags="WRITE")),
    Command("usm_fill", "urEnqueueUSMFill", "USM_FILL",
            "value", "device", shapes.FILL, arguments.usm_fill, models.fill),
    Command("usm_fill_long_pattern", "urEnqueueUSMFill", "USM_FILL",
            "value", "device", shapes.LONG_FILL, arguments.usm_fill, models.fill),
    Command("usm_fill_shared", "urEnqueueUSMFill", "USM_FILL",
            "value", "shared", shapes.FILL, arguments.usm_fill, models.fill),
    Command("usm_fill_2d", "urEnqueueUSMFill2D", "USM_FILL_2D",
            "value", "device", shapes.FILLED_ROWS, arguments.usm_fill_2d, models.fill),
    Command("usm_copy", "urEnqueueUSMMemcpy", "USM_MEMCPY",
            "device", "device", shapes.LINE, arguments.usm_copy),
    Command("usm_copy_to_host", "urEnqueueUSMMemcpy", "USM_MEMCPY",
            "device", "host", shapes.LINE, arguments.usm_copy),
    Command("usm_copy_from_host", "urEnqueueUSMMemcpy", "USM_MEMCPY",
            "host", "shared", shapes.LINE, arguments.usm_copy),
    Command("usm_copy_2d", "urEnqueueUSMMemcpy2D", "USM_MEMCPY_2D",
            "device", "host", shapes.ROWS, arguments.usm_copy_2d),
    Command("usm_prefetch", "urEnqueueUSMPrefetch", "USM_PREFETCH",
            "shared", None, shapes.LINE, arguments.prefetch),
    Command("usm_advise", "urEnqueueUSMAdvise", "USM_ADVISE",
            "shared", None, shapes.LINE, arguments.advise),
    Command("global_read", "urEnqueueDeviceGlobalVariableRead", "DEVICE_GLOBAL_VARIABLE_READ",
            "variable", "plain", shapes.VARIABLE, arguments.variable_read),
    Command("global_write", "urEnqueueDeviceGlobalVariableWrite", "DEVICE_GLOBAL_VARIABLE_WRITE",
            "plain", "variable", shapes.VARIABLE, arguments.variable_write),
    Command("launch", LAUNCH, "KERNEL_LAUNCH",
            "buffer", "buffer", shapes.ITEMS, arguments.launch, models.blend, set_up.kernel),
    Command("command_buffer", "urEnqueueCommandBufferExp", "ENQUEUE_COMMAND_BUFFER_EXP",
            "buffer", "buffer", shapes.LINE, set_up=set_up.recorded_copy),
    Command("graph", "urEnqueueGraphExp", "ENQUEUE_GRAPH_EXP",
            "device", "device", shapes.LINE, set_up=set_up.captured_copy),
    Command("host_task", "urEnqueueHostTaskExp", "HOST_TASK_EXP",
            "host", "host", shapes.LINE, set_up=set_up.copying_task),
    Command("timestamp", "urEnqueueTimestampRecordingExp", "TIMESTAMP_RECORDING_EXP",
            arguments=arguments.timestamp),
    Command("native_command", "urEnqueueNativeCommandExp", "ENQUEUE_NATIVE_EXP",
            arguments=arguments.native_command),
    Command("usm_alloc", "urEnqueueUSMDeviceAllocExp", "ENQUEUE_USM_DEVICE_ALLOC_EXP",
            arguments=arguments.allocation, undo=FREE),
    Command("usm_alloc_host", "urEnqueueUSMHostAllocExp", "ENQUEUE_USM_HOST_ALLOC_EXP",
            arguments=arguments.allocation, undo=FREE, needs=("USM_HOST_SUPPORT",)),
    Command("usm_alloc_shared", "urEnqueueUSMSharedAllocExp", "ENQUEUE_USM_SHARED_ALLOC_EXP",
            arguments=arguments.allocation, undo=FREE, needs=("USM_SINGLE_SHARED_SUPPORT",)),
    Command("usm_free", "urEnqueueUSMFreeExp", "ENQUEUE_USM_FREE_EXP", set_up=set_up.allocation),
]
# fmt: on
COMMANDS = {row.name: row for row in _ROWS}

_NO_PIPE = "The kernels' dialect cannot declare a host pipe. usm/test_device_globals.py checks the refusal."
_SEMAPHORE = (
    "It needs a second API to export the semaphore. experimental/test_external_semaphore.py orders it."
)
#: The commands and appends of the header that have no row, and why.
WITHOUT_A_ROW = {
    "urEnqueueReadHostPipe": _NO_PIPE,
    "urEnqueueWriteHostPipe": _NO_PIPE,
    "urBindlessImagesWaitExternalSemaphoreExp": _SEMAPHORE,
    "urBindlessImagesSignalExternalSemaphoreExp": _SEMAPHORE,
    "urCommandBufferAppendKernelLaunchExp": (
        "It cannot pass arguments, so its kernel has no operands. command_buffer/test_kernel.py runs it."
    ),
    "urCommandBufferAppendNativeCommandExp": (
        "It has other parameters than the queue's command, and no events. "
        "command_buffer/test_native_command.py orders it."
    ),
}


def each_command(wanted: Callable[[Command], object] = bool, **claim: Any) -> list[Any]:
    """A pytest parameter for each row that is wanted. Its case checks the row's entry point."""
    return [
        pytest.param(row, id=row.name, marks=checks(row.function, **claim)) for row in _ROWS if wanted(row)
    ]


def each_append(wanted: Callable[[Command], object] = bool, **claim: Any) -> list[Any]:
    """The same for the rows that a command buffer takes. Each case checks the row's append."""
    return [
        pytest.param(row, id=row.name, marks=checks(row.append, **claim))
        for row in _ROWS
        if row.append and wanted(row)
    ]


def _by_entry_point(command: Command, appended: bool, *values: object) -> Any:
    function = command.entry_point(appended)
    return pytest.param(command, *values, id=function, marks=checks(function))


def both_routes(*row_names: str) -> pytest.MarkDecorator:
    """Parametrize `command, appended` over these rows and their appends. The ids are the entry points."""
    cases = [_by_entry_point(COMMANDS[name], route, route) for name in row_names for route in (False, True)]
    return pytest.mark.parametrize(("command", "appended"), cases)


def only_appended(*row_names: str) -> pytest.MarkDecorator:
    """Parametrize `command` over the appends of these rows. The ids are the entry points."""
    return pytest.mark.parametrize("command", [_by_entry_point(COMMANDS[name], True) for name in row_names])
