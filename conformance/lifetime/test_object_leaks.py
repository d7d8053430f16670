"""Making and releasing an object, asking about one, or failing to make one leaves nothing behind."""

import pytest

from conformance.support.growth import expect_no_device_growth, expect_no_growth
from conformance.support.handles import info_function
from conformance.support.kinds import KINDS
from conformance.support.lives import LIVES
from conformance.support.references import Counts, expect_no_forgotten_reference, natives_if_any
from conformance.support.unclear import bad_binary
from fixtures import OUT, UrError, checks, current_spec, slow

SLACK = 8
#: One takes pointers as its input; the others ask the hardware, slowly.
NOT_REPEATED = ("BINARIES", "GLOBAL_MEM_FREE", "CURRENT_CLOCK_THROTTLE_REASONS", "FAN_SPEED")


@slow
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=checks(function)) for name, (function, _) in LIVES.items()]
)
@bad_binary("SIGSEGV in urProgramCreateWithBinary", "SIGSEGV between calls", cases="bad_binary")
def test_object_leaks_nothing(ur, context, device, queue, objects, name):
    call_off = expect_no_forgotten_reference(ur, context, queue)
    calls = LIVES[name][1](objects)
    parents = [context, objects.kernels.program("basic")] if "kernel" in name else [context]
    counts = Counts(ur, natives_if_any(objects), parents)

    try:
        if expect_no_growth(calls, turns=8 if name == "program_built" else 32):
            expect_no_device_growth(ur, device, calls)
    except UrError:
        call_off()  # the iteration ended before its release
        raise

    counts.expect_near_start(SLACK)


def every_query():
    types = {name: kind.ctype for name, kind in KINDS.items()}
    for kind, ctype in (types | {"platform": "ur_platform_handle_t", "device": "ur_device_handle_t"}).items():
        function = info_function(ctype)
        if function in current_spec().functions:
            yield pytest.param(kind, function, id=kind, marks=checks(function))


@pytest.mark.parametrize(("kind", "function"), list(every_query()))
def test_queries_leak_nothing(ur, context, queue, objects, kind, function):
    """A query that answers with a handle lends it."""
    handle = KINDS[kind].make(objects) if kind in KINDS else getattr(objects, kind)
    expect_no_forgotten_reference(ur, context, queue)
    related = {"event": lambda: [queue], "kernel": lambda: [objects.kernels.program("basic")]}
    watched = [context, *related.get(kind, list)(), *([handle] if kind in KINDS else [])]
    counts = Counts(ur, natives_if_any(objects), watched)
    calls = []
    for query in current_spec().queries(function):
        if query.short in NOT_REPEATED:
            continue
        size = ur.prepare(function, handle, query.name, 0, None, OUT)
        if size.result() == "SUCCESS" and 0 < size.output.value < 1 << 20:
            answer = ur.poisoned("uint8_t", size.output.value)
            calls += [size.result, ur.prepare(function, handle, query.name, answer.size, answer).result]

    expect_no_growth(calls, turns=16)

    counts.expect_near_start(SLACK)
