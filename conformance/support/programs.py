"""Build, compile and link, in their core and their device-list forms, and what a program says after each."""

from typing import Any

import numpy as np
import pytest

from conformance.support.objects import Objects
from fixtures import LAUNCH, Handle, Ur, UrError, check, checks, raises, skip
from fixtures.checking import record_error
from fixtures.kernels import Kernels
from fixtures.memory import Memory

COUNT = 37
#: The results of each kernel that `check_runs` knows.
RESULTS = {
    "stand_by": 7 * np.arange(COUNT, dtype=np.uint32),
    "call_other_object": 3 * np.arange(COUNT, dtype=np.uint32) + 1,
}


def each_form(*steps: str, **claim: Any) -> pytest.MarkDecorator:
    """Parametrize `form` over the core functions of these steps, such as "Build", and their `Exp` forms."""
    return pytest.mark.parametrize(
        "form",
        [
            pytest.param(form, marks=checks(*(f"urProgram{step}{form}" for step in steps), **claim), id=name)
            for name, form in (("core", ""), ("exp", "Exp"))
        ],
    )


class Steps:
    """`form` is "" or "Exp"."""

    def __init__(self, ur: Ur, context: Handle, device: Handle, form: str = "") -> None:
        self._ur, self._context, self._device, self._form = ur, context, device, form

    def take(self, step: str, options: Any = None, **arguments: Any) -> Any:
        function = f"urProgram{step}{self._form}"
        if self._form:
            arguments["phDevices"] = [self._device]
        if step == "Link" or not self._form:
            arguments["hContext"] = self._context
        return self._ur.call(function, pOptions=options, **arguments)

    def build(self, program: Handle, options: Any = None, **arguments: Any) -> None:
        self.take("Build", options, hProgram=program, **arguments)

    def compile(self, program: Handle, options: Any = None) -> None:
        self.take("Compile", options, hProgram=program)

    def link(self, programs: list[Handle], options: Any = None, **arguments: Any) -> Any:
        return self.take("Link", options, phPrograms=programs, **arguments)

    def fails_to(self, step: str, program: Handle, options: Any = None) -> None:
        """Build or compile what cannot be. A missing function ends the case, with nothing to see."""
        try:
            self.take(step, options, hProgram=program)
        except UrError as error:
            if error.code == "UNSUPPORTED_FEATURE":
                raise
            with raises("PROGRAM_BUILD_FAILURE"):
                raise
        else:
            symptom = f"urProgram{step}{self._form} returned SUCCESS, expected PROGRAM_BUILD_FAILURE"
            check(False, symptom, "SUCCESS")

    def ask(self, program: Handle, query: str) -> Any:
        return self._ur.query("urProgramGetBuildInfo", query, program, self._device)

    def expect(self, program: Handle, when: str, **answers: object) -> None:
        """Compare build queries, given as keywords in lower case."""
        for query, expected in answers.items():
            try:
                observed = self.ask(program, query.upper())
            except UrError as refusal:  # which must not hide the rest of the test
                record_error(refusal)
            else:
                check.equal(observed, expected, f"{when}, {query.upper()} is '{observed}'")


def check_runs(ur: Ur, queue: Handle, memory: Memory, program: Handle, name: str) -> None:
    out = memory.buffer(4 * COUNT)
    ur.launch(queue, ur.urKernelCreate(program, name), COUNT, [out])
    ur.urQueueFinish(queue)
    out.expect(RESULTS[name], f"the kernel {name} gave wrong results")


def il_of(kernels: Kernels, file: str) -> bytes:
    code = kernels.code(file)
    if not code.is_il:
        skip("the suite has no IL for this backend")
    return code.data


def from_binaries(ur: Ur, context: Handle, devices: list[Handle], binaries: list[bytes]) -> Handle:
    lengths = [len(binary) for binary in binaries]
    program: Handle = ur.urProgramCreateWithBinary(
        hContext=context, phDevices=devices, pLengths=lengths, ppBinaries=binaries
    )
    return program


def binary_of(kernels: Kernels, file: str) -> bytes:
    """Of the built program, for the device of `kernels`."""
    return kernels.binaries(kernels.program(file))[0]


def rebuilt(
    objects: Objects, file: str, context: Handle | None = None, devices: list[Handle] | None = None
) -> Handle:
    """A built program that no fixture holds. Building IL is slow, so that goes by way of the run's binary.

    It may be for another context, whose devices are all like that of `objects`.
    """
    code = objects.kernels.code(file)
    context, devices = context or objects.context, devices or [objects.device]
    binary = binary_of(objects.kernels, file) if code.is_il else code.data
    program = from_binaries(objects.ur, context, devices, [binary] * len(devices))
    objects.ur.urProgramBuild(context, program)
    return program


def needs_one_call_launch(ur: Ur) -> None:
    if LAUNCH not in ur.spec.functions:
        skip("this release sets a kernel's arguments in calls of their own")
