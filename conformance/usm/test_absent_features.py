"""What the header promises on a device that lacks a kind of memory."""

import pytest

from conformance.support.images import FLOATS
from fixtures import check, checks, needs, skip, supports, unclear

IMAGE = {
    "pImageFormat": FLOATS.struct,
    "pImageDesc": {"type": "IMAGE2D", "width": 4, "height": 4, "depth": 1},
    "flags": "READ_WRITE",
}
SHARED = ["USM_SINGLE_SHARED_SUPPORT", "USM_CROSS_SHARED_SUPPORT"]
PITCHED = {"widthInBytes": 64, "height": 4, "elementSizeBytes": 4}
POOLS = ["ASYNC_USM_ALLOCATIONS_SUPPORT_EXP", "USM_POOL_SUPPORT"]
#: A function, its arguments, the queries that must all be false, the code, and the words of the condition.
REFUSALS = [
    ("urUSMPoolCreate", {"pPoolDesc": {}}, ["USM_POOL_SUPPORT"], "UNSUPPORTED_FEATURE", "reports false"),
    ("urMemImageCreate", IMAGE, ["IMAGE_SUPPORT"], "UNSUPPORTED_FEATURE", "is false"),
    ("urSamplerCreate", {"pDesc": {}}, ["IMAGE_SUPPORT"], "UNSUPPORTED_FEATURE", "is false"),
    ("urUSMHostAlloc", {"size": 64}, ["USM_HOST_SUPPORT"], "INVALID_OPERATION", "is false"),
    # The header names the host's query here, so the device's is asked for as well.
    (
        "urUSMDeviceAlloc",
        {"size": 64},
        ["USM_HOST_SUPPORT", "USM_DEVICE_SUPPORT"],
        "INVALID_OPERATION",
        "is false",
    ),
    ("urUSMSharedAlloc", {"size": 64}, SHARED, "INVALID_OPERATION", "are both false"),
    ("urUSMPitchedAllocExp", PITCHED, SHARED, "INVALID_OPERATION", "are both false"),
    ("urUSMPoolCreateExp", {"pPoolDesc": {}}, POOLS, "UNSUPPORTED_FEATURE", "reports false"),
    ("urUSMPoolGetDefaultDevicePoolExp", {}, POOLS, "UNSUPPORTED_FEATURE", "reports false"),
    ("urUSMPoolGetDevicePoolExp", {}, POOLS, "UNSUPPORTED_FEATURE", "reports false"),
]


@pytest.mark.parametrize(
    ("function", "arguments", "queries", "code"),
    [
        pytest.param(
            function, arguments, queries, code, id=function, marks=checks(function, returns=code, says=says)
        )
        for function, arguments, queries, code, says in REFUSALS
    ],
)
@unclear(
    "Upstream chose UNSUPPORTED_FEATURE for absent USM, and its text has not followed.",
    "urUSM*Alloc returned UNSUPPORTED_FEATURE, expected INVALID_OPERATION",
)
def test_creation_is_refused(ur, context, device, function, arguments, queries, code):
    if any(supports(query) for query in queries):
        skip(f"needs a device without {queries[-1]}")
    placement = {"hDevice": device} if ur.spec.functions[function].parameter("hDevice") else {}
    if function == "urUSMPitchedAllocExp":  # which belongs to another feature too
        needs("BINDLESS_IMAGES_SUPPORT_EXP")

    result = ur.result(function, hContext=context, **placement, **arguments)

    again = {"kind": "result", "accepted": [code]}
    check(result == code, f"{function} returned {result}, expected {code}", again=again)
