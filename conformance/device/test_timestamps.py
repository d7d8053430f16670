"""urDeviceGetGlobalTimestamps. Our own clock brackets each reading, so a slow machine does no harm."""

import time

from fixtures import OUT, check, checks

PAUSE = 0.02
#: For clocks that tick coarsely, in nanoseconds.
TICK = 2_000_000


def bracketed(read):
    before = time.monotonic_ns()
    value = read()
    return before, value, time.monotonic_ns()


@checks("urDeviceGetGlobalTimestamps", says="global timestamps in nanoseconds")
def test_both_clocks_count_nanoseconds(ur, device):
    def read():
        return ur.urDeviceGetGlobalTimestamps(device, OUT, OUT)

    read()  # the first may take long, which would widen the bounds
    earliest, first, first_done = bracketed(read)
    time.sleep(PAUSE)
    second_begun, second, latest = bracketed(read)

    least, most = 0.9 * (second_begun - first_done) - TICK, 1.1 * (latest - earliest) + TICK
    for name, start, end in zip(("device", "host"), first, second, strict=True):
        check(
            least <= end - start <= most, f"the {name}'s clock keeps another pace", (least, end - start, most)
        )


@checks(
    "urDeviceGetGlobalTimestamps", says=["pointer to the Device's global", "pointer to the Host's global"]
)
def test_each_clock_alone_is_the_same_clock(ur, device):
    ur.urDeviceGetGlobalTimestamps(device)
    before = ur.urDeviceGetGlobalTimestamps(device, OUT, OUT)
    alone = ur.urDeviceGetGlobalTimestamps(device, OUT), ur.urDeviceGetGlobalTimestamps(device, None, OUT)
    after = ur.urDeviceGetGlobalTimestamps(device, OUT, OUT)

    for name, *readings in zip(("device", "host"), before, alone, after, strict=True):
        check(readings == sorted(readings), f"the {name}'s clock runs backwards", readings)


@checks("urDeviceGetGlobalTimestamps", returns="UNSUPPORTED_FEATURE")
@checks("urEventGetProfilingInfo", enumerator="COMMAND_END")
def test_device_clock_is_that_of_events(ur, context, device, memory):
    queue, buffer = ur.urQueueCreate(context, device, {"flags": "PROFILING_ENABLE"}), memory.buffer(64)
    before = ur.urDeviceGetGlobalTimestamps(device, OUT)
    event = ur.urEnqueueMemBufferFill(queue, buffer, bytes(4), 4, 0, 64, phEvent=OUT)
    ur.urQueueFinish(queue)
    after = ur.urDeviceGetGlobalTimestamps(device, OUT)

    end = ur.query("urEventGetProfilingInfo", "COMMAND_END", event)

    slack = TICK + after // 1_000_000  # a driver may give the time since its start in single precision
    check(
        before - slack <= end <= after + slack, "an event is stamped by another clock", (before, end, after)
    )
