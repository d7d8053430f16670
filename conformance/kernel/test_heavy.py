"""Kernels that load the device, from several workers at once, checked exactly against numpy."""

import math

import numpy as np
import pytest

from fixtures import LAUNCH, checks, slow, unsupported

pytestmark = [slow, checks(LAUNCH, says="Enqueue a command to execute a kernel")]

#: Several cases of each test, so that workers run them side by side.
seeds = pytest.mark.parametrize("seed", [1, 2])
GROUP = 64


def generated(count, seed):
    mixed = (np.arange(count, dtype=np.uint32) + np.uint32(seed)) * np.uint32(2654435761)
    return mixed ^ (mixed >> 13)


@pytest.fixture
def elements(ur, device, memory, workers):
    """As many 32-bit words as keep the device busy, within this worker's share of half the free memory."""
    if ur.info(device, "MAX_WORK_GROUP_SIZE") < GROUP:
        unsupported("MAX_WORK_GROUP_SIZE", f"the kernels need work-groups of {GROUP}")
    share = min(memory.free_bytes() // (2 * workers), ur.info(device, "MAX_MEM_ALLOC_SIZE"))
    busy = min(ur.info(device, "MAX_COMPUTE_UNITS") << 18, 1 << 25)
    return max(1 << 12, min(share // 4, busy)) & -(1 << 12)


@pytest.fixture
def on_device(ur, context, queue, kernels):
    """Inputs are generated where they are used, so that the host is not the bottleneck."""

    def generate(count, seed):
        buffer = ur.urMemBufferCreate(context, "READ_WRITE", 4 * count)
        ur.launch(queue, kernels("heavy.generate"), count, [buffer, np.uint32(seed)])
        return buffer

    return generate


@seeds
def test_tiled_matrix_multiply(ur, queue, memory, kernels, elements, on_device, seed):
    n = min(math.isqrt(elements // 8), 1024) & -8
    a, b, c = on_device(n * n, seed), on_device(n * n, seed + 99), memory.buffer(4 * n * n)

    ur.launch(queue, kernels("heavy.multiply"), (n, n), [c, a, b, np.uint32(n)], local=(8, 8))

    left, right = generated(n * n, seed).reshape(n, n), generated(n * n, seed + 99).reshape(n, n)
    expected = np.einsum("ik,kj->ij", left, right)
    ur.urQueueFinish(queue)
    c.expect(expected, "the product is wrong")


@seeds
def test_reduction(ur, queue, memory, kernels, elements, on_device, seed):
    each = 16
    groups = elements // (GROUP * each)
    sums = memory.buffer(8 * groups)

    arguments = [sums, on_device(elements, seed), np.uint32(each)]
    ur.launch(queue, kernels("heavy.reduce"), groups * GROUP, arguments, local=GROUP)

    expected = generated(elements, seed).reshape(groups, -1).sum(axis=1, dtype=np.uint64)
    ur.urQueueFinish(queue)
    sums.expect(expected, "the sums are wrong")


@seeds
def test_atomics(ur, queue, memory, kernels, elements, on_device, seed):
    bins = memory.buffer(np.zeros(257, np.uint32))

    ur.launch(queue, kernels("heavy.histogram"), elements, [bins, on_device(elements, seed)])

    values = generated(elements, seed)
    expected = np.append(np.bincount(values >> 24, minlength=256), values.max()).astype(np.uint32)
    ur.urQueueFinish(queue)
    bins.expect(expected, "the histogram or the maximum is wrong")
