"""Each kind of argument reaches the kernel whole, at its index, in a launch and from a command buffer."""

import itertools

import numpy as np
import pytest

from conformance.kernel.arguments import scalars, some_scalars
from conformance.support.command_buffers import APPEND_LAUNCH, CommandBuffer
from conformance.support.local_memory import FourLocals
from conformance.support.unclear import null_buffer
from fixtures import LAUNCH, buffer_argument, check, checks, launch_arguments, pattern, unclear, variation
from fixtures.repeatable import in_place

COUNT = 37
PADDED = np.dtype([("small", "u1"), ("large", "u8"), ("middle", "u4"), ("last", "u2")], align=True)


def passes(*kinds):
    """Parametrize `run` over the two ways to launch, each of which checks these kinds of argument."""
    direct = [checks(LAUNCH, says="pointer to a list of kernel arg properties")]
    direct += [checks(LAUNCH, enumerator=f"UR_EXP_KERNEL_ARG_TYPE_{kind}") for kind in kinds]
    routes = [
        pytest.param(False, id="enqueued", marks=direct),
        pytest.param(True, id="appended", marks=checks(APPEND_LAUNCH, says="pArgs: [in]")),
    ]
    return pytest.mark.parametrize("run", routes, indirect=True)


@pytest.fixture
def run(request, ur, queue, objects):
    """Launches and finishes. `reorder` takes the list of arguments, and gives the one to pass."""

    def launch_and_finish(kernel, size, args=(), local=None, reorder=list):
        given = {
            "hKernel": kernel,
            **launch_arguments(size, args, local, offset=0 if request.param else None),
        }
        given["pArgs"] = reorder(given["pArgs"])
        if request.param:
            commands = CommandBuffer(objects)
            commands.append(APPEND_LAUNCH, pSyncPoint=None, **given)
            commands.finalize()
            commands.run(queue)
        else:
            ur.call(LAUNCH, hQueue=queue, **given)
            ur.urQueueFinish(queue)

    return launch_and_finish


@passes("VALUE")
def test_scalars(memory, kernels, run):
    kernel = kernels("arguments.scalars")
    first = pattern(28).tobytes()
    # One kernel throughout. Some launches change only the top or the bottom byte of each value.
    tops = bytes(byte ^ (index in (0, 8, 10, 14, 15, 19, 27)) for index, byte in enumerate(first))
    bottoms = bytes(byte ^ (index in (0, 1, 9, 11, 15, 16, 20)) for index, byte in enumerate(tops))
    launches = {
        "mixed": first,
        "tops": tops,
        "bottoms": bottoms,
        "zeros": bytes(28),
        "high bits": b"\xfe" * 28,
    }
    for name, data in launches.items():
        with variation(name):
            values, expected = scalars(data)
            out = memory.buffer(len(expected))
            run(kernel, 1, [out, *values])
            out.expect(expected, "a value arrived changed")


@passes("VALUE")
def test_structs(memory, kernels, run):
    kernel = kernels("arguments.structs")
    odd, padded, block = pattern(3), pattern(PADDED.itemsize, 2), pattern(4 * 67, 3)
    for label in ("first", "last bytes changed"):
        with variation(label):
            out = memory.buffer(8 * 75)
            run(kernel, 1, [odd, padded, out, block, np.uint8(201)])
            fields = [*odd.tolist(), *padded.view(PADDED)[0].tolist(), *block.view(np.uint32).tolist(), 201]
            out.expect(np.array(fields, np.uint64), "a struct arrived changed")
        odd, block = np.append(odd[:-1], ~odd[-1]), np.append(block[:-1], ~block[-1])


@passes("VALUE")
def test_values_that_end_inside_a_word(memory, kernels, run):
    data, out = pattern(30) | 1, memory.buffer(30)
    run(kernels("arguments.uneven"), 1, [data[:5], data[5:12], data[12:], out])
    out.expect(data, "a struct arrived changed")


@passes("VALUE")
def test_many_arguments(memory, kernels, run):
    kernel = kernels("arguments.many")
    for seed in (1, 2):
        values = pattern(4 * 70, seed).view(np.uint32)
        out = memory.buffer(values.nbytes)
        run(kernel, 1, [*values, out])
        out.expect(values, "a value arrived changed")


@passes()
def test_no_arguments(kernels, memory, run):
    out = memory.buffer(4)
    run(kernels("arguments.no_arguments"), 5)
    run(kernels("basic.fill"), 1, [out, np.uint32(9)])
    out.expect(np.uint32(9), "a launch after one with no arguments gave wrong results")


@passes()
@pytest.mark.parametrize("order", ["reversed", "rotated", "odd_first"])
@unclear(
    "The spec names no order, but the append refuses indices that are not consecutive.",
    "* returned INVALID_KERNEL_ARGUMENT_INDEX, expected SUCCESS",
)
def test_list_need_not_be_in_index_order(memory, kernels, run, order):
    def reorder(listed):
        orders = {"reversed": listed[::-1], "rotated": listed[3:] + listed[:3]}
        return orders.get(order, listed[1::2] + listed[::2])

    # Arguments of one size first, where going by position does no harm.
    values = pattern(4 * 70).view(np.uint32)
    out = memory.buffer(values.nbytes)
    run(kernels("arguments.many"), 1, [*values, out], reorder=reorder)
    out.expect(values, "arguments did not go by their index")

    arrays = FourLocals(memory, (5, 33, 131, 9))
    run(kernels("locals.four_locals"), arrays.SIZE, arrays.arguments, arrays.GROUP, reorder)
    arrays.expect()


def mixed(source, both, addend):
    """What `mix` leaves in `both` and `out`."""
    return both + np.uint8(addend), source + 2 * both


@passes("MEM_OBJ")
@pytest.mark.parametrize("created", ["read_write", "as_accessed"])
def test_buffers_with_each_access(memory, kernels, run, created):
    kernel, exact = kernels("arguments.mix"), ("READ_ONLY", "READ_WRITE", "WRITE_ONLY")
    flags = exact if created == "as_accessed" else ("READ_WRITE",) * 3
    for access in dict.fromkeys([exact, flags]):
        with variation(", ".join(access)):
            # The kernel leaves the tails alone.
            models = [pattern(COUNT + 9, seed).copy() for seed in range(3)]
            buffers = [memory.buffer(model, flag) for model, flag in zip(models, flags, strict=True)]
            source, both, out = map(buffer_argument, buffers, access)
            run(kernel, COUNT, [source, np.uint8(5), both, out])
            models[1][:COUNT], models[2][:COUNT] = mixed(models[0][:COUNT], models[1][:COUNT], 5)
            for buffer, expected in zip(buffers, models, strict=True):
                buffer.expect(expected)


@passes("MEM_OBJ")
@pytest.mark.parametrize("kind", ["buffer", "device"])
def test_same_memory_twice(memory, kernels, run, kind):
    data = pattern(COUNT)
    twice = memory.buffer(data) if kind == "buffer" else memory.usm(kind, data)
    out = memory.buffer(COUNT)
    read_only = buffer_argument(twice, "READ_ONLY") if kind == "buffer" else twice

    run(kernels("arguments.mix"), COUNT, [read_only, np.uint8(5), twice, out])

    changed, result = mixed(data, data, 5)
    twice.expect(changed)
    out.expect(result)

    run(kernels("arguments.mix"), COUNT, [twice, np.uint8(5), out, twice])

    twice.expect(mixed(changed, result, 5)[1], "a write through the last of two aliases is lost")


@passes("MEM_OBJ")
def test_sub_buffers(ur, device, memory, kernels, run):
    step = max(ur.info(device, "MEM_BASE_ADDR_ALIGN"), 128)  # in bits, so more than enough
    data = pattern(5 * step)
    parent = memory.buffer(data)
    origins = (3 * step, step, 4 * step)
    source, both, out = (
        ur.urMemBufferPartition(parent, "READ_WRITE", "REGION", {"origin": origin, "size": COUNT})
        for origin in origins
    )

    run(kernels("arguments.mix"), COUNT, [source, np.uint8(5), both, out])

    expected = data.copy()
    parts = [expected[origin : origin + COUNT] for origin in origins]
    parts[1][:], parts[2][:] = mixed(parts[0], parts[1], 5)
    parent.expect(expected)


@passes("POINTER")
@pytest.mark.parametrize("kind", ["host", "device", "shared"])
def test_usm_pointers(memory, kernels, run, kind):
    kernel = kernels("arguments.mix")
    for starts in [(0, 0, 0), (1, 3, 7), (4099, 64, 4163)]:
        with variation(f"{starts} bytes in"):
            models = [pattern(4163 + COUNT, seed).copy() for seed in range(3)]
            allocations = [memory.usm(kind, model, guard=256 if any(starts) else 0) for model in models]
            source, both, out = (usm + start for usm, start in zip(allocations, starts, strict=True))
            run(kernel, COUNT, [source, np.uint8(5), both, out])
            parts = [model[start : start + COUNT] for model, start in zip(models, starts, strict=True)]
            parts[1][:], parts[2][:] = mixed(parts[0], parts[1], 5)
            for allocation, model in zip(allocations, models, strict=True):
                allocation.expect(model)


@passes("POINTER", "MEM_OBJ")
def test_one_parameter_takes_buffers_and_pointers_in_turn(memory, kernels, run):
    kernel = kernels("arguments.mix")
    make = {"buffer": memory.buffer, "usm": lambda data: memory.usm("device", data)}
    for kinds in itertools.product(make, repeat=3):
        with variation(", ".join(kinds)):
            source, both, out = (make[kind](pattern(COUNT, seed)) for seed, kind in enumerate(kinds))
            run(kernel, COUNT, [source, np.uint8(5), both, out])
            changed, result = mixed(pattern(COUNT, 0), pattern(COUNT, 1), 5)
            both.expect(changed)
            out.expect(result)


@passes("POINTER", "MEM_OBJ")
@pytest.mark.parametrize("kind", ["pointer", "buffer"])
@null_buffer(
    "a null argument arrived as an address*",
    "* returned INVALID_ARGUMENT, expected SUCCESS*",
    cases="buffer-*",
)
def test_null_argument(memory, kernels, run, kind):
    """The call stands for the setters of earlier releases, whose pointer and buffer are optional."""
    real = memory.usm("device", 8) if kind == "pointer" else memory.buffer(8)
    null = None if kind == "pointer" else buffer_argument(None)
    kernel, between = kernels("arguments.addresses"), 0x1122334455667788
    for index, (first, last) in enumerate([(null, real), (real, null), (null, null), (real, real)]):
        with variation(f"launch {index + 1}"):
            out = memory.buffer(24)
            run(kernel, 1, [out, first, np.uint64(between), last])
            seen = out.read(np.uint64)
            check.equal(int(seen[1]), between, "a value beside a null argument arrived changed")
            for given, address in ((first, seen[:1]), (last, seen[2:])):
                if given is null:
                    check(
                        not address[0], "a null argument arrived as an address", again=in_place(address, [0])
                    )
                else:
                    check(address[0], "an argument arrived as null")


@passes("LOCAL")
def test_local_arguments_do_not_overlap(memory, kernels, run):
    kernel = kernels("locals.four_locals")
    # Just past each likely alignment, and growing and shrinking on one kernel.
    launches = [
        (1, 1, 1, 1),
        (3, 5, 7, 9),
        (129, 17, 257, 33),
        (4097, 3, 1, 1025),
        (2, 513, 1025, 1),
        (7, 1, 5, 3),
    ]
    for counts in launches:
        with variation(f"{counts} elements"):
            arrays = FourLocals(memory, counts)
            run(kernel, arrays.SIZE, arrays.arguments, arrays.GROUP)
            arrays.expect()


@passes("LOCAL")
def test_most_of_local_memory(ur, device, memory, kernels, run):
    # A device that emulates local memory may claim gigabytes.
    share = min(ur.info(device, "LOCAL_MEM_SIZE"), 256 << 10) // 16
    arrays = FourLocals(memory, (9 * share + 1, share // 8, 3 * share + 1, share // 4))

    run(kernels("locals.four_locals"), arrays.SIZE, arrays.arguments, arrays.GROUP)

    arrays.expect()


@checks(LAUNCH)
@checks("urKernelCreate", says="Create kernel object from a program")
def test_kernels_of_one_name_keep_their_own_arguments(ur, queue, memory, kernels):
    alike = [kernels("arguments.scalars"), kernels("arguments.scalars")]
    launches = [(memory.buffer(56), *some_scalars(seed)) for seed in (1, 2, 2, 1)]

    for kernel, (out, values, _) in zip(alike * 2, launches, strict=True):
        ur.launch(queue, kernel, 1, [out, *values])

    ur.urQueueFinish(queue)
    for out, _, expected in launches:
        out.expect(expected, "a launch got another's arguments")
