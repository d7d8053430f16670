"""Specialization constants, on a program and on a kernel."""

import numpy as np
import pytest

from conformance.support.programs import Steps, il_of
from conformance.support.threads import thread_safe, together
from conformance.support.unclear import unchecked_argument
from fixtures import checks, covers, needs, raises, skip, unclear, validation, variation

ON_PROGRAM, ON_KERNEL = "urProgramSetSpecializationConstants", "urKernelSetSpecializationConstants"
CAPABILITY = {
    ON_PROGRAM: "PROGRAM_SET_SPECIALIZATION_CONSTANTS",
    ON_KERNEL: "KERNEL_SET_SPECIALIZATION_CONSTANTS",
}
#: By id, in the order that the kernel reports them.
DEFAULTS = {0: 10, 1: 11, 2: 12, 7: 13, 8: 14, 70000: 15}
CHANGED = {
    70000: np.uint32(0x81828384),
    2: np.uint64(0xF1F2F3F4F5F6F7F8),
    0: np.uint32(0xC1C2C3C4),
    7: np.uint16(0xD1D2),
    1: np.uint8(0xE1),
    8: np.uint32(0),
}


def entries(values):
    return [{"id": number, "size": value.nbytes, "pValue": value} for number, value in values.items()]


def each_function(**claim):
    return pytest.mark.parametrize(
        "function", [pytest.param(name, marks=checks(name, **claim)) for name in CAPABILITY]
    )


@pytest.fixture
def new_target(ur, kernels):
    """A new program or kernel for the function to act on, on a device that claims the function."""

    def make(function):
        if ur.spec.enums["ur_device_info_t"].find(CAPABILITY[function]):
            needs(CAPABILITY[function])
        il_of(kernels, "constants")
        if function == ON_PROGRAM:
            return kernels.unbuilt("constants")
        return ur.urKernelCreate(kernels.built("constants"), "constants")

    return make


@pytest.fixture
def expect(ur, queue, memory):
    """Run a built program or a kernel, whose constants have these values or else their defaults."""

    def run(subject, values):
        kernel = subject if subject.ctype == "ur_kernel_handle_t" else ur.urKernelCreate(subject, "constants")
        out = memory.buffer(8 * len(DEFAULTS))
        ur.launch(queue, kernel, 1, [out])
        ur.urQueueFinish(queue)
        out.expect(np.array([int(n) for n in (DEFAULTS | values).values()], np.uint64), "a constant is wrong")
        if kernel is not subject:
            ur.urKernelRelease(kernel)

    return run


@each_function(says=["Set an array of specialization constants", "the number of elements"])
@pytest.mark.parametrize("count", [1, 3, 6])
def test_counted_constants_change_and_others_do_not(ur, context, new_target, expect, function, count):
    subject, other = new_target(function), new_target(function)

    ur.call(function, subject, count, entries(CHANGED))

    for each, values in [(other, {}), (subject, dict(list(CHANGED.items())[:count]))]:
        if function == ON_PROGRAM:
            ur.urProgramBuild(context, each)
        expect(each, values)


@each_function(says="array of specialization constant value descriptions")
def test_calls_add_up_and_the_last_value_counts(ur, context, new_target, expect, function):
    subject = new_target(function)
    calls = [{0: np.uint32(1), 2: np.uint64(2)}, {8: np.uint32(3)}, {0: np.uint32(4), 1: np.uint8(5)}]

    for values in calls:
        ur.call(function, subject, len(values), entries(values))

    if function == ON_PROGRAM:
        ur.urProgramBuild(context, subject)
    expect(subject, calls[0] | calls[1] | calls[2])


@pytest.mark.parametrize("function", [pytest.param(name, marks=thread_safe(name)) for name in CAPABILITY])
def test_threads_set_constants_of_their_own(ur, context, new_target, expect, function):
    work = [(new_target(function), {0: np.uint32(100 + n), 2: np.uint64(200 + n)}) for n in range(2)]

    def set_often(item):
        subject, values = item
        for _ in range(20):
            ur.call(function, subject, len(values), entries(values))

    together(set_often, work)

    for subject, values in work:
        if function == ON_PROGRAM:
            ur.urProgramBuild(context, subject)
        expect(subject, values)


@checks(ON_PROGRAM, says=["apply only to subsequent calls", "must have been created with"])
@unclear(
    "The spec does not say whether a program that has kernels may be built again.",
    "urProgramBuild returned INVALID_OPERATION, expected SUCCESS (after the next build)",
)
def test_constants_apply_from_the_next_build(ur, context, kernels, new_target, expect):
    program, later = new_target(ON_PROGRAM), {0: np.uint32(99)}
    ur.call(ON_PROGRAM, program, pSpecConstants=entries(CHANGED))
    ur.urProgramBuild(context, program)

    ur.call(ON_PROGRAM, program, pSpecConstants=entries(later))

    with variation("before the next build"):
        expect(program, CHANGED)
    with variation("in the binary"):
        reloaded = kernels.from_binary(kernels.binaries(program)[0])
        ur.urProgramBuild(context, reloaded)
        expect(reloaded, CHANGED)
    with variation("after the next build"):
        ur.urProgramBuild(context, program)
        expect(program, CHANGED | later)


@checks(ON_PROGRAM, says="apply only to subsequent calls")
def test_constants_apply_to_a_compile(ur, context, device, kernels, new_target, expect):
    program, steps = new_target(ON_PROGRAM), Steps(ur, context, device)

    ur.call(ON_PROGRAM, program, pSpecConstants=entries(CHANGED))

    steps.compile(program)
    expect(steps.link([kernels.compiled("link_bystander"), program]), CHANGED)


@validation
@pytest.mark.parametrize(
    ("function", "entry", "code"),
    [
        pytest.param(name, entry, code, marks=checks(name, returns=code, says=says), id=f"{name}-{mistake}")
        for name in CAPABILITY
        for mistake, entry, code, says in [
            ("size", {"id": 0, "size": 2, "pValue": bytes(8)}, "INVALID_VALUE", "a size that does not match"),
            ("null", {"id": 0, "size": 4, "pValue": None}, "INVALID_VALUE", "a nullptr pValue"),
            ("id", {"id": 3, "size": 4, "pValue": bytes(8)}, "INVALID_SPEC_ID", "Any id specified"),
        ]
    ],
)
@unchecked_argument("SIGSEGV in urProgramSetSpecializationConstants", cases="*-null")
def test_bad_entry_anywhere_in_the_list(ur, new_target, function, entry, code):
    if code not in ur.spec.functions[function].codes:
        skip(f"this release does not promise {code}")
    subject, good = new_target(function), entries({8: np.uint32(1)})
    for place, listed in {"first": [entry, *good], "last": [*good, entry]}.items():
        with variation(place), raises(code):
            ur.call(function, subject, len(listed), listed)


@each_function(returns="UNSUPPORTED_FEATURE")
def test_refused_only_if_unclaimed(ur, device, kernels, new_target, function):
    if claimed := ur.info(device, CAPABILITY[function]):
        subject = new_target(function)
    else:
        subject = kernels.unbuilt("basic") if function == ON_PROGRAM else kernels("basic.fill")
    covers(function, says="This entry point is optional")

    with raises("SUCCESS" if claimed else "UNSUPPORTED_FEATURE"):
        ur.call(function, subject, 1, entries({0: np.uint32(1)}))
