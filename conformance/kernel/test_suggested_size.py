"""A suggested local size is one that the launch can use."""

import numpy as np
import pytest

from conformance.kernel.ranges import REQUIRED, Report, check_range, fits, sized_kernel
from conformance.support.local_memory import FourLocals
from conformance.support.unclear import chosen_size
from fixtures import check, checks, covers, launch_arguments, raises, unsupported, variation

PLAIN, WITH_ARGUMENTS = "urKernelGetSuggestedLocalWorkSize", "urKernelGetSuggestedLocalWorkSizeWithArgs"
SAYS = ["Query a suggested local work size", "will contain the result of the query"]
each_function = pytest.mark.parametrize(
    "function", [pytest.param(name, marks=checks(name, says=SAYS)) for name in (PLAIN, WITH_ARGUMENTS)]
)
SIZES = [
    (1,),
    (97,),
    (96,),
    (8209,),
    (16384,),
    (7, 64),
    (64, 7),
    (1, 1031),
    (3, 5, 7),
    (32, 9, 2),
    (1, 2, 256),
]


def suggestion(ur, function, queue, kernel, size, offset, arguments):
    answer = ur.poisoned("size_t", len(size))
    extra = {"pArgs": launch_arguments(size, arguments)["pArgs"]} if function == WITH_ARGUMENTS else {}
    ur.call(function, kernel, queue, len(size), offset, size, pSuggestedLocalWorkSize=answer, **extra)
    assert all(answer.is_written(index) for index in range(len(size)))
    return tuple(answer.values)


@each_function
def test_suggestion_can_be_launched(ur, device, queue, memory, kernels, function):
    kernel = kernels("ranges.report")
    if function == PLAIN:  # a driver may need the arguments to have been set
        check_range(ur, queue, memory, kernel, (1,))
    else:
        covers(function, says=["Set kernel args and get", "list of kernel arg properties"])
    for size in SIZES:
        with variation(f"{size}"):
            report, offset = Report(memory, size), (5, 0, 3)[: len(size)]

            local = suggestion(ur, function, queue, kernel, size, offset, report.arguments)

            assert fits(ur, device, kernel, local)
            if any(whole % part for whole, part in zip(size, local, strict=True)):
                # Only a runtime that makes short groups itself may suggest them.
                own = check_range(ur, queue, memory, kernel, size, offset=offset)
                check.equal(local, own, "the suggestion does not divide the global size")
            ur.launch(queue, kernel, size, report.arguments, local, offset)
            ur.urQueueFinish(queue)
            report.expect(local, offset)


@each_function
@chosen_size("the suggestion is not the size that the kernel requires")
def test_required_size_is_suggested(ur, context, device, queue, memory, kernels, function):
    kernel, size = sized_kernel(ur, context, device, kernels), (12, 12, 12)
    check_range(ur, queue, memory, kernel, REQUIRED, REQUIRED)

    local = suggestion(ur, function, queue, kernel, size, (0, 0, 0), Report(memory, size).arguments)

    check.equal(local, REQUIRED, "the suggestion is not the size that the kernel requires")


@each_function
def test_suggestion_for_a_size_beyond_32_bits(ur, device, queue, memory, kernels, function):
    """Nothing of this size is launched. Its low 32 bits are 0, or have other factors than the whole."""
    if ur.info(device, "ADDRESS_BITS") < 64:
        unsupported("ADDRESS_BITS", "the device's ids have 32 bits")
    kernel = kernels("ranges.report")
    check_range(ur, queue, memory, kernel, (1,))

    for size in [(1 << 33,), (1 << 32,), (3**21,), (2, 5**14)]:
        with variation(f"{size}"):
            arguments = Report(memory, (1,)).arguments

            local = suggestion(ur, function, queue, kernel, size, (0,) * len(size), arguments)

            check(fits(ur, device, kernel, local), "the suggestion is too large for the kernel", local)
            check.should(
                not any(part and whole % part for whole, part in zip(size, local, strict=True)),
                "the suggestion does not divide the global size",
                local,
            )


@checks(WITH_ARGUMENTS, says=["Set kernel args and get", "list of kernel arg properties"])
def test_suggestion_takes_local_memory_and_pointers(ur, device, queue, memory, kernels):
    """A new kernel, so that these are the only arguments that it has had."""
    kernel, arrays = kernels("locals.four_locals"), FourLocals(memory, (129, 17, 257, 33))
    out = memory.usm("device", 4 * 96)
    with_pointer = kernels("basic.iota"), [out, np.uint32(5)]

    for each, arguments in [(kernel, arrays.arguments), with_pointer]:
        local = suggestion(ur, WITH_ARGUMENTS, queue, each, (96,), (0,), arguments)
        assert fits(ur, device, each, local)

    ur.launch(queue, kernel, arrays.SIZE, arrays.arguments, arrays.GROUP)
    ur.launch(queue, with_pointer[0], 96, with_pointer[1], local)
    ur.urQueueFinish(queue)
    arrays.expect()
    out.expect(np.arange(5, 101, dtype=np.uint32), "the kernel's result is wrong")


@checks(PLAIN, says=SAYS)
def test_suggestion_before_any_launch(ur, queue, kernels):
    """The header names no precondition, but it has a second function for when the arguments matter."""
    kernel = kernels("ranges.report")

    with raises("SUCCESS", should=True):
        suggestion(ur, PLAIN, queue, kernel, (96,), (0,), [])
