"""The objects that valid calls share. Most are the result of another valid call."""

from conformance.arguments.recipes import Made, result_of
from conformance.support.images import FLOATS
from fixtures import OUT
from fixtures.kernels import Kernels
from fixtures.memory import Host

#: Of every buffer and allocation: many times what any call touches, even one that a layer fails to refuse.
MEMORY_SIZE = 4096
KERNEL_FILE = "valid_calls"
IMAGE_WIDTH, IMAGE_HEIGHT, PIXEL_SIZE = 16, 8, FLOATS.pixel
IMAGE_FORMAT = FLOATS.struct
IMAGE_DESC = {"type": "IMAGE2D", "width": IMAGE_WIDTH, "height": IMAGE_HEIGHT, "depth": 1}

adapter = Made(lambda caller: caller.handles.adapter)
platform = Made(lambda caller: caller.handles.platform)
device = Made(lambda caller: caller.handles.device)
context = result_of("urContextCreate")
queue = result_of("urQueueCreate")
event = result_of("urEnqueueEventsWait", phEventWaitList=None, phEvent=OUT)

host = Made(lambda caller: Host(caller.ur, MEMORY_SIZE, alignment=4096))
buffer = result_of("urMemBufferCreate")
second_buffer = result_of("urMemBufferCreate")
image = result_of("urMemImageCreate")
second_image = result_of("urMemImageCreate")
usm = result_of("urUSMDeviceAlloc")
second_usm = result_of("urUSMDeviceAlloc")
shared_usm = result_of("urUSMSharedAlloc")

kernels = Made(lambda caller: Kernels(caller.ur, caller.get(context), caller.get(device)))
program = Made(lambda caller: caller.get(kernels).program(KERNEL_FILE))
kernel = result_of("urKernelCreate")
command_buffer = result_of("urCommandBufferCreateExp")


def output(ctype, count=1):
    """For a required output whose type or length the header does not give."""
    return Made(lambda caller: caller.ur.poisoned(ctype, count))
