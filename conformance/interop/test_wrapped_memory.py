"""Where a native buffer may be host or shared memory, its wrapper works as that of device memory does."""

import numpy as np
import pytest

from conformance.support.handles import release
from fixtures import check, checks, pattern

WRAP = "urMemBufferCreateWithNativeHandle"
RULE = "PROG, Native Handle Ownership: a wrapper releases its native object if it owns it, and by default not"
SIZE = 1024

pytestmark = pytest.mark.parametrize("kind", ["host", "shared", "shared_with_no_device"])


@pytest.fixture
def foreign(ur, context, device, memory, native, kind):
    made = native.objects(ur, context, device).usm_buffer(kind, SIZE)
    memory.view(made.address, SIZE).write(pattern(SIZE))
    return made


@checks(WRAP, says="Create runtime buffer memory object from native memory handle")
def test_kernels_and_mappings_reach_the_native_bytes(ur, context, queue, memory, kernels, foreign):
    """An adapter may work on a copy, so the native bytes are read only when the wrapper is gone."""
    buffer = memory.wrap(ur.call(WRAP, foreign.address, context), SIZE)
    check.equal(ur.info(buffer, "SIZE"), SIZE, "the wrapper has another size")
    model = pattern(SIZE).copy()

    ur.launch(queue, kernels("basic.iota"), 100, [buffer, np.uint32(7)])
    model[:400].view(np.uint32)[:] = range(7, 107)
    mapping = memory.view(ur.urEnqueueMemBufferMap(queue, buffer, True, "READ|WRITE", 256, 512), 512)
    mapping.expect(model[256:768], "a mapping of the wrapper shows other bytes")
    mapping.write(pattern(512, seed=2))
    model[256:768] = pattern(512, seed=2)
    ur.urEnqueueMemUnmap(queue, buffer, mapping)
    ur.urQueueFinish(queue)
    buffer.expect(model, "the wrapper holds other bytes")
    release(ur, buffer)

    memory.view(foreign.address, SIZE).expect(model, "a write does not reach the native buffer")


@checks(WRAP, prose=RULE)
@pytest.mark.parametrize("ownership", ["unowned", "owned"])
def test_native_memory_is_freed_only_by_its_owner(ur, context, memory, foreign, kind, ownership):
    owned = ownership == "owned"
    buffer = memory.wrap(ur.call(WRAP, foreign.address, context, {"isNativeHandleOwned": owned}), SIZE)
    if owned:
        foreign.give_away()
    buffer.expect(pattern(SIZE), "the wrapper holds other bytes")

    release(ur, buffer)

    left = ur.query("urUSMGetMemAllocInfo", "TYPE", context, foreign.address)
    if owned:
        check.equal(left, "UNKNOWN", "a wrapper did not release the native memory that it owned")
    else:
        check.equal(
            left, kind.partition("_")[0].upper(), "a wrapper released native memory that it did not own"
        )
