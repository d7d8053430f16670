"""A call whose arguments are converted once, for loops that must be tight or must allocate nothing."""

from collections.abc import Callable
from typing import Any

from urcts.runtime.arguments import Converter
from urcts.runtime.outputs import Output
from urcts.runtime.recorder import Recorder
from urcts.runtime.values import UrError
from urcts.spec import Function, Parameter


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
        recorder: Recorder,
        code_name: Callable[[int], str],
    ) -> None:
        self.name = declared.name
        self.outputs: dict[str, Output] = {}
        self._function, self._recorder, self._code_name = function, recorder, code_name
        self._declared, self._values = declared, values
        self._converter = converter  # which owns the memory of the arguments
        self._codes: dict[int, str] = {}
        self._running, self._count = recorder.slot_for(self.name), 0
        self._arguments: list[Any] = []
        self._converted: dict[str, Any] = {}
        self._late: list[tuple[int, Any]] = []
        #: An adapter may reuse the handle in an [in,out] parameter, so the last call's must not stay there.
        self._reused: list[Any] = []
        for index, parameter in enumerate(declared.parameters):
            value = values[parameter.name]
            is_address = (parameter.base, parameter.depth) == ("void", 1) and "out" not in parameter.tags
            if isinstance(value, Output) and (is_address or not parameter.depth):
                self._late.append((index, ffi.cast(f"{value.ctype} *", value.pointer)))
                self._arguments.append(None)
                continue
            if isinstance(value, Output) and "out" in parameter.tags:
                self.outputs[parameter.name] = value
                if "in" in parameter.tags and parameter.base.endswith("_handle_t"):
                    self._reused.append(ffi.cast("uintptr_t *", value.pointer))
            argument, self._converted[parameter.name] = converter.convert(
                parameter.base, parameter.depth, value
            )
            self._arguments.append(argument)

    @property
    def output(self) -> Output:
        """Its first output."""
        return next(iter(self.outputs.values()))

    def result(self) -> str:
        """Call, and return the result code by name. The recorder hears of each code once."""
        for index, holder in self._late:
            self._arguments[index] = holder[0]
        for handle in self._reused:
            handle[0] = 0
        if self._recorder.spelling_out:
            return self._recorded_in_full()
        self._running[0] = self._count = self._count + 1
        number = self._function(*self._arguments)
        self._running[0] = 0
        if number not in self._codes:
            self._codes[number] = self._code_name(number)
            why = f"the case repeats {self.name} in a tight loop"
            self._recorder.add({"op": "opaque", "why": why, "repeats": True})
            self._recorder.end_call(
                self._recorder.begin_call(self.name, []), self.name, self._codes[number], {}
            )
        return self._codes[number]

    def _traced(self, index: int, parameter: Parameter) -> Any:
        value = self._values[parameter.name]
        if not isinstance(value, Output):
            return self._converted[parameter.name]
        if parameter.name in self.outputs:
            return {key: item for key, item in value.before().items() if key != "before"}
        return (
            value.after()[0] if index in dict(self._late) else {"array": value.ctype, "items": value.after()}
        )

    def _recorded_in_full(self) -> str:
        parameters = enumerate(self._declared.parameters)
        call = self._recorder.begin_call(
            self.name, [[p.name, p.ctype, self._traced(i, p)] for i, p in parameters]
        )
        code = self._code_name(self._function(*self._arguments))
        self._recorder.end_call(
            call, self.name, code, {key: out.after() for key, out in self.outputs.items()}
        )
        return code

    def __call__(self) -> None:
        if (code := self.result()) != "SUCCESS":
            raise UrError(self.name, code)
