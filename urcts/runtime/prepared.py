"""A call whose arguments are converted once, for loops that must be tight or must allocate nothing."""

from collections.abc import Callable
from typing import Any

from urcts.runtime.arguments import Converter
from urcts.runtime.outputs import Output
from urcts.runtime.values import UrError
from urcts.spec import Function


class Prepared:
    """Calling it calls the C function, and raises `UrError` unless that succeeds.

    An output of another prepared call, given for a handle or an address, stands for what it holds at each
    call. Teardown does not know what these calls create or release. One thread uses it at a time.
    """

    def __init__(
        self,
        declared: Function,
        values: dict[str, Any],
        converter: Converter,
        ffi: Any,
        function: Callable[..., int],
        record: Callable[[int], str],
    ) -> None:
        self.name = declared.name
        self.outputs: dict[str, Output] = {}
        self._function, self._record = function, record
        self._kept = converter, values
        self._codes: dict[int, str] = {}
        self._arguments: list[Any] = []
        self._late: list[tuple[int, Any]] = []
        for index, parameter in enumerate(declared.parameters):
            value = values[parameter.name]
            is_address = (parameter.base, parameter.depth) == ("void", 1) and "out" not in parameter.tags
            if isinstance(value, Output) and (is_address or not parameter.depth):
                self._late.append((index, ffi.cast(f"{value.ctype} *", value.pointer)))
                self._arguments.append(None)
                continue
            if isinstance(value, Output) and "out" in parameter.tags:
                self.outputs[parameter.name] = value
            self._arguments.append(converter.convert(parameter.base, parameter.depth, value)[0])

    @property
    def output(self) -> Output:
        """Its first output."""
        return next(iter(self.outputs.values()))

    def result(self) -> str:
        """Call, and return the result code by name. The recorder hears of each code once."""
        for index, holder in self._late:
            self._arguments[index] = holder[0]
        number = self._function(*self._arguments)
        if number not in self._codes:
            self._codes[number] = self._record(number)
        return self._codes[number]

    def __call__(self) -> None:
        if (code := self.result()) != "SUCCESS":
            raise UrError(self.name, code)
