"""A program's global variables and host pipes. Kernels are the witness of what a variable holds."""

import numpy as np
import pytest

from conformance.support.commands import COMMANDS
from conformance.support.geometry import line
from conformance.support.operands import padded
from conformance.support.transfers import STYLES
from fixtures import OUT, UrError, check, checks, needs, pattern, raises, supports, validation, variation
from fixtures.memory import poison

READ, WRITE = "urEnqueueDeviceGlobalVariableRead", "urEnqueueDeviceGlobalVariableWrite"
POINTER = "urProgramGetGlobalVariablePointer"
CLAIM = "GLOBAL_VARIABLE_SUPPORT"
COUNT = 257
SIZE = 4 * COUNT
#: Where each variable lies in what the kernels load and store.
STARTS = {"table": 0, "other": SIZE}
RANGES = [("table", 0, SIZE), ("other", 13, 101), ("table", SIZE - 1, 1), ("other", 0, 3), ("table", 300, 7)]


class Globals:
    def __init__(self, memory, kernels):
        self._ur, self._memory = memory.ur, memory
        self.program = kernels.with_variables("device_globals", list(STARTS))
        self._kernels = {name: self._ur.urKernelCreate(self.program, name) for name in ("load", "store")}

    def _run(self, kernel, contents):
        staging = self._memory.buffer(contents)
        self._ur.launch(self._memory.queue, self._kernels[kernel], COUNT, [staging])
        self._ur.urQueueFinish(self._memory.queue)
        return staging

    def store(self, data):
        self._run("store", data)

    def expect(self, data, symptom):
        self._run("load", 2 * SIZE).expect(data, symptom)


@pytest.fixture
def variables(ur, queue, device, memory, kernels):
    """A device that does not claim global variables may still find them, and then must get them right."""
    try:
        found = Globals(memory, kernels)
        if not supports(CLAIM):
            ur.call(READ, queue, found.program, "table", True, 4, 0, memory.host(4))
            ur.call(POINTER, device, found.program, "table")
    except UrError:
        needs(CLAIM)
        raise
    return found


@checks(READ)
def test_read_gives_the_initialiser_and_then_what_a_kernel_stored(ur, queue, memory, variables):
    initial = memory.host(16)
    ur.call(READ, queue, variables.program, "other", True, 16, 0, initial)
    initial.expect(np.uint32([44, 55, 66, 0]), "the variable does not start with its initialiser")

    model = pattern(2 * SIZE)
    variables.store(model)
    for name, offset, count in RANGES:
        for style in STYLES:
            with variation(f"{count} bytes at {offset} of {name}, {style}"):
                host, start = memory.host(count + 5), STARTS[name] + offset
                where = COMMANDS["global_read"].arguments(
                    variables.program, host, line(count, offset, 3), name=name
                )
                event = ur.call(READ, queue, **where, **style.arguments("blockingRead"))
                if not style.blocking:
                    style.wait(ur, queue, event)
                host.expect(padded(model[start : start + count], 3, 2), f"{READ} left the wrong bytes")
    variables.expect(model, "reading changed a variable")


@checks(WRITE)
def test_write_changes_its_range_and_nothing_else(ur, queue, memory, variables):
    model = np.array(pattern(2 * SIZE))
    variables.store(model)
    for name, offset, count in RANGES:
        for style in STYLES:
            with variation(f"{count} bytes at {offset} of {name}, {style}"):
                part = model[STARTS[name] + offset :][:count]
                part[:] = ~part
                host = memory.host(part)
                where = COMMANDS["global_write"].arguments(
                    host, variables.program, line(count, 0, offset), name=name
                )
                event = ur.call(WRITE, queue, **where, **style.arguments("blockingWrite"))
                if style.blocking:
                    host.write(~part)
                style.wait(ur, queue, event)
                variables.expect(model, f"{WRITE} left the wrong bytes")


@checks(WRITE, READ, says="handle of the program containing")
def test_each_program_has_variables_of_its_own(ur, queue, memory, kernels, variables):
    second = Globals(memory, kernels)
    second.store(pattern(2 * SIZE))
    ur.call(WRITE, queue, variables.program, "table", True, SIZE, 0, memory.host(pattern(SIZE, 2)))
    ur.urQueueFinish(queue)

    for program, expected in [
        (second.program, pattern(2 * SIZE)[:SIZE]),
        (variables.program, pattern(SIZE, 2)),
    ]:
        host = memory.host(SIZE)
        ur.call(READ, queue, program, "table", True, SIZE, 0, host)
        host.expect(expected, "two programs share a variable")


@checks(POINTER, says="Retrieves a pointer to a device global variable")
def test_pointer_is_the_variable(ur, queue, device, memory, variables):
    model = np.array(pattern(2 * SIZE))
    variables.store(model)
    for name, start in STARTS.items():
        with variation(name):
            size, pointer = ur.call(POINTER, device, variables.program, name, OUT)
            check.equal(size, SIZE, "the size is not the variable's")
            check(ur.call(POINTER, device, variables.program, name) == pointer, "the variable moved")

            host = memory.host(SIZE)
            ur.urEnqueueUSMMemcpy(queue, True, host, pointer, SIZE)
            host.expect(model[start : start + SIZE], "the pointer does not lead to the variable's bytes")
            model[start + 5 : start + 14] = pattern(9, 2)
            ur.urEnqueueUSMMemcpy(queue, True, pointer + 5, memory.host(pattern(9, 2)), 9)
            ur.urQueueFinish(queue)
            variables.expect(model, "a kernel missed a write through the pointer")


@checks(POINTER, returns="INVALID_VALUE", says="not a valid variable")
@validation
def test_unknown_name_has_no_pointer(ur, device, variables):
    for name in ("absent", "tabl", "load"):
        with variation(name), raises("INVALID_VALUE"):
            ur.call(POINTER, device, variables.program, name)
    ur.call(POINTER, device, variables.program, "table")


@validation
@pytest.mark.parametrize(
    "function",
    [pytest.param(name, marks=checks(name, says="the unique identifier")) for name in (READ, WRITE)],
)
def test_unknown_name_moves_no_bytes(ur, queue, memory, variables, function):
    host = memory.host(pattern(4, 2))
    variables.store(pattern(2 * SIZE))

    code = ur.result(function, queue, variables.program, "tabl", True, 4, 0, host)

    check(code != "SUCCESS", f"{function} found a variable that the program lacks")
    ur.urQueueFinish(queue)
    host.expect(pattern(4, 2), "data came from a variable that the program lacks")
    variables.expect(pattern(2 * SIZE), "another variable changed")


@pytest.mark.parametrize(
    "function",
    [pytest.param(name, marks=checks(name)) for name in ("urEnqueueReadHostPipe", "urEnqueueWriteHostPipe")],
)
@validation
def test_unknown_host_pipe_should_be_refused(ur, queue, memory, kernels, function):
    """The kernel dialect cannot declare a host pipe, so no data is ever sent through one."""
    needs("HOST_PIPE_READ_WRITE_SUPPORT")
    host = memory.host(4)
    code = ur.result(function, queue, kernels.program("basic"), "absent", False, host, host.size)
    check(code != "UNSUPPORTED_FEATURE", f"{function} is refused by a device that claims host pipes")
    check.should(code != "SUCCESS", f"{function} found a pipe that the program lacks")
    ur.urQueueFinish(queue)
    host.expect(poison(4), "data came from a pipe that the program lacks")
