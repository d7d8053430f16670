"""A queue of any kind reports its flags, and keeps its commands in order."""

import pytest

from conformance.support.jobs import Job
from conformance.support.objects import OUT_OF_ORDER
from conformance.support.ordering import STALE, BlockedProducer
from conformance.support.unclear import queue_hints
from fixtures import OUT, check, checks, current_spec, raises, struct, unsupported, validation

FLAGS = current_spec().enums["ur_queue_flag_t"].members
ON_DEVICE = {"ON_DEVICE", "ON_DEVICE_DEFAULT"}
#: The flags that change what a program can see. An adapter may ignore the others.
BINDING = {OUT_OF_ORDER, "PROFILING_ENABLE"}

KINDS = [
    pytest.param(set(), id="none"),
    pytest.param(BINDING, id="profiling_out_of_order"),
    pytest.param({"PROFILING_ENABLE", "PRIORITY_HIGH", "SUBMISSION_BATCHED"}, id="profiling_high_batched"),
    *(
        pytest.param({name}, id=name, marks=checks("urQueueCreate", enumerator=flag.name))
        for name, flag in FLAGS.items()
        if name not in ON_DEVICE
    ),
]


def expect_order(objects, queue, in_order):
    """Judged by data alone, since a queue may discard its events."""
    jobs = [Job(objects, name, late=True) for name in ("buffer_write", "launch", "buffer_read")]
    blocked = BlockedProducer(objects, jobs)
    for job in jobs:
        job.enqueue(queue, phEventWaitList=[] if in_order and job is not jobs[0] else [blocked.event])
    blocked.held.settle(queue)
    blocked.unblock()
    objects.ur.urQueueFinish(queue)
    for job in jobs:
        job.expect_done(STALE)


@checks("urQueueCreate", says="pProperties: [in]")
@checks("urQueueGetInfo", enumerator="FLAGS")
@checks("urQueueGetInfo", enumerator="CONTEXT")
@checks("urQueueGetInfo", enumerator="DEVICE")
@pytest.mark.parametrize("flags", KINDS)
@queue_hints("the queue reports a flag that it was not given")
def test_queue_has_its_flags_and_keeps_order(ur, context, device, objects, flags):
    queue = ur.urQueueCreate(context, device, {"flags": flags})

    check.equal(ur.info(queue, "CONTEXT"), context, "the queue names another context")
    check.equal(ur.info(queue, "DEVICE"), device, "the queue names another device")
    reported = ur.info(queue, "FLAGS")
    check(reported <= flags, "the queue reports a flag that it was not given", reported)
    offered = set(ur.info(device, "QUEUE_ON_HOST_PROPERTIES"))
    check(flags & BINDING & offered <= reported, "the queue lacks a flag that the device offers", reported)
    check.should(flags - BINDING <= reported, "the queue does not report a hint that it was given", reported)
    expect_order(objects, queue, in_order=OUT_OF_ORDER not in flags)


@checks("urQueueCreate", says="ur_queue_index_properties_t")
def test_queue_on_the_first_compute_index_keeps_order(ur, context, device, objects):
    index = struct("ur_queue_index_properties_t", computeIndex=0)
    queue = ur.urQueueCreate(context, device, {"pNext": index, "flags": "PROFILING_ENABLE"})
    check("PROFILING_ENABLE" in ur.info(queue, "FLAGS"), "the queue lost its flags to the extension")
    expect_order(objects, queue, in_order=True)


@checks("urQueueCreate", enumerator="UR_QUEUE_FLAG_ON_DEVICE")
@checks("urQueueCreate", enumerator="UR_QUEUE_FLAG_ON_DEVICE_DEFAULT")
@checks("urQueueGetInfo", enumerator="SIZE")
@checks("urQueueGetInfo", enumerator="DEVICE_DEFAULT")
def test_default_queue_on_the_device(ur, context, device):
    if not ur.info(device, "QUEUE_ON_DEVICE_PROPERTIES"):
        unsupported("QUEUE_ON_DEVICE_PROPERTIES", "the device has no queues of its own")
    queue = ur.urQueueCreate(context, device, {"flags": ON_DEVICE | {OUT_OF_ORDER}})
    check(set(ur.info(queue, "FLAGS")) >= ON_DEVICE, "the queue is not on the device")
    check(ur.info(queue, "SIZE") > 0, "a queue on the device has no size")
    check.equal(ur.info(queue, "DEVICE_DEFAULT"), queue, "the default queue is another")
    ur.urQueueRelease(queue)  # the host cannot finish it, as teardown would


@validation
@checks("urQueueGetInfo", returns="INVALID_QUEUE", enumerator="SIZE")
def test_a_queue_on_the_host_has_no_size(ur, queue):
    with raises("INVALID_QUEUE"):
        ur.info(queue, "SIZE")
    with raises("INVALID_QUEUE"):  # with no buffer, whose size could be blamed first
        ur.urQueueGetInfo(queue, "SIZE", 0, None, OUT)
