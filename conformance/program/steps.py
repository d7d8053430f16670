"""Build, compile and link, in their core and their device-list forms, and what a program says after each."""

import numpy as np
import pytest

from fixtures import UrError, check, checks, raises, skip
from fixtures.checking import record_error

COUNT = 37
#: The results of each kernel that `check_runs` knows.
RESULTS = {
    "stand_by": 7 * np.arange(COUNT, dtype=np.uint32),
    "call_other_object": 3 * np.arange(COUNT, dtype=np.uint32) + 1,
}


def each_form(*steps, **claim):
    """Parametrize `form` over the core functions of these steps, such as "Build", and their `Exp` twins."""
    return pytest.mark.parametrize(
        "form",
        [
            pytest.param(form, marks=checks(*(f"urProgram{step}{form}" for step in steps), **claim), id=name)
            for name, form in (("core", ""), ("exp", "Exp"))
        ],
    )


class Steps:
    """`form` is "" or "Exp"."""

    def __init__(self, ur, context, device, form=""):
        self._ur, self._context, self._device, self._form = ur, context, device, form

    def take(self, step, options=None, **arguments):
        function = f"urProgram{step}{self._form}"
        if self._form:
            arguments["phDevices"] = [self._device]
        if step == "Link" or not self._form:
            arguments["hContext"] = self._context
        return self._ur.call(function, pOptions=options, **arguments)

    def build(self, program, options=None, **arguments):
        self.take("Build", options, hProgram=program, **arguments)

    def compile(self, program, options=None):
        self.take("Compile", options, hProgram=program)

    def link(self, programs, options=None, **arguments):
        return self.take("Link", options, phPrograms=programs, **arguments)

    def fails_to(self, step, program, options=None):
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

    def ask(self, program, query):
        return self._ur.query("urProgramGetBuildInfo", query, program, self._device)

    def expect(self, program, when, **answers):
        """Compare build queries, given as keywords in lower case."""
        for query, expected in answers.items():
            try:
                observed = self.ask(program, query.upper())
            except UrError as refusal:  # which must not hide the rest of the test
                record_error(refusal)
            else:
                check.equal(observed, expected, f"{when}, {query.upper()} is '{observed}'")


def check_runs(ur, queue, memory, program, name):
    out = memory.buffer(4 * COUNT)
    ur.launch(queue, ur.urKernelCreate(program, name), COUNT, [out])
    ur.urQueueFinish(queue)
    out.expect(RESULTS[name], f"the kernel {name} gave wrong results")


def il_of(kernels, file):
    code = kernels.code(file)
    if not code.is_il:
        skip("the suite has no IL for this backend")
    return code.data
