"""urMemBufferPartition: a sub-buffer is a window on its parent."""

import numpy as np
import pytest

from conformance.support.operands import BUFFER_KINDS, sub_buffer, sub_buffer_alignment
from conformance.support.unclear import unchecked_argument
from fixtures import check, checks, pattern, raises, validation, variation

PARENT_KINDS = ["buffer", *(kind for kind in BUFFER_KINDS if kind != "sub_buffer")]


@pytest.fixture
def step(memory):
    return sub_buffer_alignment(memory)


@checks("urMemBufferPartition")
@pytest.mark.parametrize("kind", PARENT_KINDS)
def test_sub_buffer_and_parent_see_each_others_writes(ur, memory, objects, step, kind):
    total = 70_000 // step * step + 3 * step + 5
    parent = objects.operand(kind, pattern(total))
    last = total - 5
    regions = {
        "near the start": (step, 77),
        "the whole": (0, total),
        "the first byte": (0, 1),
        "whole steps": (3 * step, 2 * step),
        "the end": (last, 5),
        "a byte near the end": (last - step, 1),
    }
    for label, (origin, size) in regions.items():
        with variation(label):
            parent.write(pattern(total))
            part = sub_buffer(memory, parent.argument, origin, size)
            check.equal(ur.info(part, "SIZE"), size, "the sub-buffer's size is not its region's")
            part.expect(pattern(total)[origin : origin + size], "a new sub-buffer lacks its parent's bytes")

            model = np.array(pattern(total, 2))
            parent.write(model)
            part.expect(model[origin : origin + size], "the sub-buffer missed a write to its parent")

            model[origin : origin + size] = pattern(size, 3)
            part.write(pattern(size, 3))
            parent.expect(model, "the parent missed a write to its sub-buffer")
            ur.urMemRelease(part)
            parent.expect(model, "releasing a sub-buffer changed its parent")


@checks("urMemBufferPartition")
def test_siblings_share_just_their_overlap(memory, step):
    model = np.array(pattern(6 * step))
    parent = memory.buffer(model)
    origins = [0, step, 3 * step]
    parts = [sub_buffer(memory, parent, origin, 2 * step) for origin in origins]

    parts[1].write(pattern(2 * step, 2))
    model[step : 3 * step] = pattern(2 * step, 2)

    parent.expect(model, "the parent missed a write to its sub-buffer")
    for origin, part in zip(origins, parts, strict=True):
        part.expect(model[origin : origin + 2 * step], "a sub-buffer disagrees with its siblings")


@checks("urMemBufferPartition", "urEnqueueMemBufferCopy")
def test_copy_between_siblings(ur, queue, memory, step):
    model = np.array(pattern(5 * step))
    parent = memory.buffer(model)
    source, into = sub_buffer(memory, parent, step, 2 * step), sub_buffer(memory, parent, 3 * step, 2 * step)
    ur.urEnqueueMemBufferCopy(queue, source, into, 3, 2, step)
    ur.urQueueFinish(queue)
    model[3 * step + 2 : 4 * step + 2] = model[step + 3 : 2 * step + 3]
    parent.expect(model, "the parent missed a copy between its sub-buffers")


@checks("urMemBufferPartition", says="allocation and usage information flags")
def test_access_may_be_kept_or_narrowed(memory, step):
    narrowings = [("READ_WRITE", flags) for flags in (0, "READ_WRITE", "READ_ONLY", "WRITE_ONLY")]
    for outer, inner in [*narrowings, ("READ_ONLY", "READ_ONLY"), ("WRITE_ONLY", "WRITE_ONLY")]:
        with variation(f"{inner} in {outer}"):
            parent = memory.buffer(pattern(3 * step), outer)
            part = sub_buffer(memory, parent, step, step, inner)
            part.expect(pattern(3 * step)[step : 2 * step], "a new sub-buffer lacks its parent's bytes")


@checks("urMemBufferPartition", returns="INVALID_VALUE")
@validation
def test_access_should_not_be_widened(memory, step):
    """The header lists the code and gives no condition, so this is only a recommendation."""
    for outer, inner in [
        ("READ_ONLY", "READ_WRITE"),
        ("READ_ONLY", "WRITE_ONLY"),
        ("WRITE_ONLY", "READ_ONLY"),
    ]:
        parent = memory.buffer(2 * step, outer)
        with variation(f"{inner} in {outer}"), raises("INVALID_VALUE", should=True):
            sub_buffer(memory, parent, 0, step, inner)


@checks("urMemBufferPartition", says="buffer create region information")
def test_unaligned_origin_is_exact_or_refused(ur, memory, step):
    """Rounding it would give a window on the wrong bytes."""
    parent = memory.buffer(pattern(3 * step))
    created = ur.poisoned("ur_mem_handle_t")
    region = {"origin": step + 1, "size": 9}
    if ur.result("urMemBufferPartition", parent, "READ_WRITE", "REGION", region, created) == "SUCCESS":
        memory.wrap(created.value, 9).expect(pattern(3 * step)[step + 1 : step + 10], "the origin was moved")
    else:
        check(not created.written or not created.value, "a failed partition left a handle")
    parent.expect(pattern(3 * step), "partitioning changed the parent")


@checks("urMemBufferPartition")
def test_siblings_of_one_size_are_each_at_their_own_origin(memory, step):
    flags, data = ["READ_WRITE", "READ_ONLY", "READ_ONLY", "WRITE_ONLY", "READ_WRITE"], pattern(5 * step)
    parent = memory.buffer(data)

    parts = [sub_buffer(memory, parent, index * step, 33, each) for index, each in enumerate(flags)]

    for index, part in enumerate(parts):
        with variation(f"sibling {index}"):
            part.expect(data[index * step :][:33], "a sub-buffer shows another part of its parent")


@checks("urMemBufferPartition", returns="INVALID_BUFFER_SIZE", says="hBuffer allocation size <")
@validation
@unchecked_argument("* returned SUCCESS, expected INVALID_BUFFER_SIZE*")
def test_region_past_the_end_is_refused(memory, step):
    parent = memory.buffer(2 * step)
    sub_buffer(memory, parent, step, step)
    regions = {
        "from the start": (0, 2 * step + 1),
        "from inside": (step, step + 1),
        "from the end": (2 * step, 1),
    }
    for label, (origin, size) in regions.items():
        with variation(label), raises("INVALID_BUFFER_SIZE"):
            sub_buffer(memory, parent, origin, size)
