"""Native handles of buffers in a context of two devices."""

import numpy as np

from conformance.support.handles import native_of, release
from conformance.support.kinds import SIZE
from conformance.support.pair import MIGRATES, Pair
from fixtures import check, checks, pattern, raises, variation

WORDS = SIZE // 4


def count_from(ur, side, buffer, first):
    """Gives what the buffer then holds."""
    ur.launch(side.queue, side.kernel("basic.iota"), WORDS, [buffer, np.uint32(first)])
    ur.urQueueFinish(side.queue)
    return np.arange(first, first + WORDS, dtype=np.uint32)


@checks("urMemGetNativeHandle", says="the device that the native handle will be resident on")
def test_native_handle_on_each_device_has_the_latest_bytes(ur, native, objects):
    pair = Pair(objects)
    buffer = pair.a.memory.buffer(pattern(SIZE))

    for first, (label, writer, reader) in enumerate(pair.directions()):
        with variation(label):
            natives = native.objects(ur, pair.context, reader.device)
            expected = count_from(ur, writer, buffer, 100 * first)

            seen = natives.read(natives.make("queue").address, native_of(ur, buffer, reader.device), SIZE)

            check.data(seen, expected, "the native buffer lacks what the other device wrote")


@checks("urMemGetNativeHandle", says="If `hDevice == NULL`", returns="INVALID_NULL_HANDLE")
def test_native_handle_with_no_device_is_stable_or_refused(ur, objects):
    buffer = Pair(objects).b.memory.buffer(pattern(SIZE))

    with raises("SUCCESS", "INVALID_NULL_HANDLE"):
        first, second = (ur.urMemGetNativeHandle(buffer) for _ in range(2))
        check(first and second == first, "the native handle is null, or changes")

    buffer.expect(pattern(SIZE), "getting the native handle changed the buffer")


@checks("urMemBufferCreateWithNativeHandle", prose=MIGRATES)
def test_wrapped_buffer_goes_to_the_other_device_and_back(ur, native, objects):
    pair = Pair(objects)
    natives = native.objects(ur, pair.context, pair.a.device)
    foreign, queue = natives.make("buffer").address, natives.make("queue").address
    natives.wait(natives.fill(queue, foreign, 7, SIZE).address)
    wrapper = pair.b.memory.wrap(ur.urMemBufferCreateWithNativeHandle(foreign, pair.context), SIZE)
    wrapper.expect(bytes([7]) * SIZE, "the other device does not see the native buffer's bytes")

    expected = count_from(ur, pair.b, wrapper, 5)

    pair.a.memory.wrap(wrapper, SIZE).expect(expected, "the first device does not see what the other wrote")
    release(ur, wrapper)
    check.data(natives.read(queue, foreign, SIZE), expected, "a write does not reach the native buffer")
