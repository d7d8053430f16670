"""Arguments that fill MAX_PARAMETER_SIZE arrive whole. More of them arrive whole or are refused."""

import numpy as np
import pytest

from conformance.limits.census import each_route, launch
from conformance.limits.outcomes import RULE, refusal
from conformance.support.objects import Objects
from fixtures import check, checks, launch_arguments, pattern, skip

pytestmark = checks(prose=RULE)
POINTER_SIZE = 8


def echo(ur, device, function, size, fits):
    objects, data = Objects(ur, device), pattern(size - POINTER_SIZE)
    out = objects.memory.buffer(bytes(data.size))
    arguments = launch_arguments(data.size // 4, [out, data.tobytes()], offset=0)
    name = f"parameters_{size}.echo"
    if not fits and refusal(objects.kernel, name):
        skip("the kernel is refused, as its parameters exceed MAX_PARAMETER_SIZE")

    code = launch(objects, function, objects.kernel(name), **arguments)

    if code:
        check(not fits, f"arguments within the device's limit give {code}", code)
        out.expect(bytes(data.size), "the refused launch ran")
    else:
        out.expect(data, "a large argument did not arrive whole")


@each_route
@checks(enumerator="UR_DEVICE_INFO_MAX_PARAMETER_SIZE")
@pytest.mark.parametrize("size", [1024, 2048, 4096])
def test_large_argument_is_whole_or_refused(ur, device, sandbox, function, size):
    fits = size <= ur.info(device, "MAX_PARAMETER_SIZE")

    sandbox.check(echo, function, size, fits, should=not fits)


def give_too_much(ur, device, function):
    objects = Objects(ur, device)
    kernel, out = objects.kernel("basic.iota"), objects.memory.buffer(64)
    value = bytes(16 * ur.info(device, "MAX_PARAMETER_SIZE"))

    launch(objects, function, kernel, **launch_arguments(16, [out, value], offset=0))

    sound = launch_arguments(16, [out, np.uint32(5)], offset=0)
    code = launch(objects, function, objects.kernels("basic.iota"), **sound)
    if check(not code, f"a later launch gives {code}", code):
        out.expect(np.arange(5, 21, dtype=np.uint32), "a later launch gives a wrong result")


@each_route
def test_value_far_beyond_the_limit_should_do_no_harm(sandbox, function):
    sandbox.check(give_too_much, function, should=True)
