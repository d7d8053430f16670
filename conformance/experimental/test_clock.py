"""A kernel can read each clock that the device claims."""

import numpy as np
import pytest

from fixtures import POISON, check, checks, needs, skip

#: SPIR-V's number for the scope of each clock.
SCOPES = {"CLOCK_DEVICE_SUPPORT_EXP": 1, "CLOCK_WORK_GROUP_SUPPORT_EXP": 2, "CLOCK_SUB_GROUP_SUPPORT_EXP": 3}


def text(name):
    return np.frombuffer(name.encode() + bytes(4 - len(name) % 4), np.uint32).tolist()


def clock_module(scope):
    """SPIR-V for `read_twice(u64 *first, u64 *second)`. The kernels' compiler has no OpReadClockKHR."""
    void, u32, u64, pointer, signature, which, kernel, first, second, start, early, late, bound = range(1, 14)
    instructions = [
        *((17, capability) for capability in (4, 6, 11, 5055)),  # Addresses, Kernel, Int64, ShaderClockKHR
        (10, *text("SPV_KHR_shader_clock")),  # OpExtension
        (14, 2, 2),  # OpMemoryModel Physical64 OpenCL
        (15, 6, kernel, *text("read_twice")),  # OpEntryPoint Kernel
        (19, void),  # OpTypeVoid
        (21, u32, 32, 0),  # OpTypeInt
        (21, u64, 64, 0),
        (32, pointer, 5, u64),  # OpTypePointer CrossWorkgroup
        (33, signature, void, pointer, pointer),  # OpTypeFunction
        (43, u32, which, scope),  # OpConstant
        (54, void, kernel, 0, signature),  # OpFunction
        (55, pointer, first),  # OpFunctionParameter
        (55, pointer, second),
        (248, start),  # OpLabel
        (5056, u64, early, which),  # OpReadClockKHR
        (62, first, early, 1),  # OpStore Volatile
        (5056, u64, late, which),
        (62, second, late, 1),
        (253,),  # OpReturn
        (56,),  # OpFunctionEnd
    ]
    words = [0x07230203, 0x00010000, 0, bound, 0]
    for opcode, *operands in instructions:
        words += [(1 + len(operands)) << 16 | opcode, *operands]
    return np.array(words, np.uint32).tobytes()


@pytest.mark.parametrize(
    "query", [pytest.param(query, marks=checks("urDeviceGetInfo", enumerator=query)) for query in SCOPES]
)
def test_kernel_reads_a_clock_that_moves_forward(ur, context, device, queue, memory, kernels, query):
    needs(query)
    ur.info(device, query)  # the call that this test claims
    if not kernels.code("basic").is_il:
        skip("the suite reads a clock only in SPIR-V")
    module = clock_module(SCOPES[query])
    program = ur.urProgramCreateWithIL(context, module, len(module))
    ur.urProgramBuild(context, program)
    kernel, readings = ur.urKernelCreate(program, "read_twice"), []
    for _ in range(8):
        outputs = [memory.buffer(8), memory.buffer(8)]
        ur.launch(queue, kernel, 1, outputs)
        ur.urQueueFinish(queue)
        readings.append([int(output.read(np.uint64)[0]) for output in outputs])

    unwritten = int.from_bytes(bytes([POISON]) * 8)
    check(all(unwritten not in pair for pair in readings), "the kernel stored no reading", readings)
    # A thread may move to a core with another counter between two readings, but not every time.
    check(any(first <= second for first, second in readings), "the clock runs backwards", readings)
    check(len({first for first, _ in readings}) > 1, "the clock stands still", readings)
