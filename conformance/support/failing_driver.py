"""UR over a driver whose calls can be made to fail. tools/failing/ builds the library that does it."""

import ctypes
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from fixtures import Ur, check
from fixtures.state import current_plan
from urcts.runtime.outputs import Output
from urcts.runtime.recorder import Recorder
from urcts.spec import Function

_VARIABLE = "URCTS_FAILING_DRIVER"
#: A file of tests sets `__test__` to this, so that it has no case in any other run.
DRIVER_CAN_FAIL = _VARIABLE in os.environ
#: Calls that give something up. After an error nothing says whether the caller still has it.
_GIVES_UP = re.compile("Release|Free|Destroy|Close|Put|Unmap|Unregister|TearDown|EndGraphCapture")


class Abandoned(BaseException):
    """A call that gives something up returned an error. No object of the trial may be touched again."""


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(os.environ[_VARIABLE])
    library.urcts_watch.argtypes = library.urcts_name_of_call.argtypes = [ctypes.c_long]
    library.urcts_stop_watching.restype = ctypes.c_long
    library.urcts_name_of_call.restype = ctypes.c_char_p
    return library


@dataclass
class _Block:
    functions: tuple[str, ...]
    before_repeating: Callable[[], object] | None


class FailingUr(Ur):
    """Counts the driver calls that are made inside `failing` blocks, and fails that of this `number`.

    If the UR call then returns an error it is made again. So the test goes on as if nothing had happened,
    and its checks judge either a success in spite of the failure, or the second attempt.
    """

    def __init__(self, recorder: Recorder, number: int | None = None) -> None:
        super().__init__(current_plan().installation, recorder)
        self._number = number
        self._block: _Block | None = None
        #: The names of the counted driver calls.
        self.counted: list[str] = []
        #: The UR function in which the driver failed, and its result.
        self.answered: tuple[str, str] | None = None
        self.abandoned = False

    @property
    def has_failed(self) -> bool:
        return self._number is not None and self._number < len(self.counted)

    @contextmanager
    def failing(
        self, *functions: str, before_repeating: Callable[[], object] | None = None
    ) -> Iterator[None]:
        """The driver may fail in these UR functions, or with none named in all that the block calls.

        A call that returns an error may have done part of its work, which `before_repeating` can put back.
        """
        self._block = _Block(functions, before_repeating)
        try:
            yield
        finally:
            self._block = None

    def _invoke(self, declared: Function, values: dict[str, Any]) -> str:
        name, block, library = declared.name, self._block, _library()
        if self.abandoned:
            raise Abandoned
        if not block or self.has_failed or (block.functions and name not in block.functions):
            return super()._invoke(declared, values)

        outputs = [(each, each.data) for each in values.values() if isinstance(each, Output)]
        query = values.get("propName")
        call = f"{name} for {query}" if isinstance(query, str) else name
        library.urcts_watch(-1 if self._number is None else self._number - len(self.counted))
        os.write(2, f"urcts-failing-driver: watching {call}\n".encode())
        try:
            code = super()._invoke(declared, values)
        finally:
            made = library.urcts_stop_watching()
        self.counted += [library.urcts_name_of_call(number).decode() for number in range(made)]
        if not self.has_failed:
            return code

        outcome = "succeeded" if code == "SUCCESS" else "returned an error"
        label = f"{self.counted[self._number or 0]} failed in {call}, which {outcome}"
        os.write(2, f"urcts-failing-driver: {name} {outcome}\n".encode())
        self.recorder.variations[:] = [label]
        self.answered = name, code
        if code == "SUCCESS":
            return code
        check("undeclared" not in code, "the error is no value of ur_result_t", code)
        if _GIVES_UP.search(name):
            self.abandoned = True
            raise Abandoned
        for output, before in outputs:
            self.ffi.memmove(output.pointer, before, len(before))
        if block.before_repeating:
            block.before_repeating()
        return super()._invoke(declared, values)
