"""Makes UR calls: fills in what the header implies, guards the outputs, and records everything."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from urcts.runtime import names, queries, releases
from urcts.runtime.arguments import Converter, fill_counts
from urcts.runtime.binding import open_loader, read_header
from urcts.runtime.guarded import Guarded
from urcts.runtime.launch import LAUNCH, launch_arguments
from urcts.runtime.locate import Installation
from urcts.runtime.outputs import Output
from urcts.runtime.ownership import Debt, Ownership
from urcts.runtime.prepared import Prepared
from urcts.runtime.recorder import Recorder
from urcts.runtime.values import OUT, Handle, UnknownName, UrError
from urcts.spec import Function, Parameter


class Ur:
    """A loaded runtime. `ur.urFoo(...)` calls `urFoo`; docs/test-api.md has the rules."""

    def __init__(self, installation: Installation, recorder: Recorder) -> None:
        self.spec, self.ffi = read_header(installation.header)
        self._library, self.loader = open_loader(installation.loader, installation.header)
        self.recorder, self._watcher = recorder, recorder.watcher
        self._ownership = Ownership(self.spec)
        self._lock = threading.RLock()
        self._codes = {m.value: m.short for m in self.spec.enums["ur_result_t"].members.values()}
        self._lasting: list[Any] = []
        self._callbacks: list[Any] = []
        self._guarded: list[Guarded] = []
        self._guarding = False

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if not name.startswith("ur"):
            raise AttributeError(name)
        return partial(self.call, name)

    def has(self, function: str) -> bool:
        """Whether this release has the entry point, under this name or an older one."""
        found = releases.spelled(self.spec, function)
        if not found:
            names.require_known(function, self.spec.functions)
        return found is not None

    def call(self, function: str, /, *positional: Any, **values: Any) -> Any:
        """Call, and return the outputs that the test did not supply. Raises `UrError` unless it succeeds."""
        declared = self._resolve(function, positional, values)
        name = declared.name
        returned = self._complete(declared, values)
        code = self._invoke(declared, values)
        if code != "SUCCESS":
            subject = values.get("propName")
            raise UrError(name, code, subject if isinstance(subject, str) else "")
        answers = [self._answer(name, parameter, output) for parameter, output in returned]
        return tuple(answers) if len(answers) > 1 else answers[0] if answers else None

    def result(self, function: str, /, *positional: Any, **values: Any) -> str:
        """Call, and return the result code by name."""
        try:
            self.call(function, *positional, **values)
        except UrError as error:
            return error.code
        return "SUCCESS"

    def prepare(self, function: str, /, *positional: Any, **values: Any) -> Prepared:
        """Convert a call's arguments now, to make it many times at the speed of cffi."""
        declared = self._resolve(function, positional, values)
        self._complete(declared, values)
        converter = Converter(self.spec, self.ffi, self._lasting, self._callback_failed)
        bound = self._bound(declared.name)
        return Prepared(declared, values, converter, self.ffi, bound, self.recorder, self._code_name)

    def _bound(self, name: str) -> Callable[..., int]:
        function: Callable[..., int] = getattr(self._library, name)
        return self._watcher.watched(name, function) if self._watcher else function

    def _code_name(self, number: int) -> str:
        return self._codes.get(number) or f"the undeclared code {number}"

    def _resolve(self, function: str, positional: tuple[Any, ...], values: dict[str, Any]) -> Function:
        """This release's function. `values` becomes all of the arguments, under its names."""
        name = releases.spelled(self.spec, function)
        if name is None:
            raise names.lacking(function, self.spec.functions)
        declared = self.spec.functions[name]
        parameters = {parameter.name for parameter in declared.parameters}
        places = releases.positions(declared, function) if positional else []
        if len(positional) > len(places):
            raise TypeError(f"{name} takes {len(places)} arguments")
        if twice := values.keys() & places[: len(positional)]:
            raise TypeError(f"{name} is given {', '.join(sorted(twice))} twice")
        values.update(zip(places, positional, strict=False))
        if not values.keys() <= parameters:
            releases.adapt(self.spec, self.call, name, values, function)
        return declared

    def _complete(self, declared: Function, values: dict[str, Any]) -> list[tuple[Parameter, Output]]:
        """Fill in counts, nulls and outputs; return the outputs that the call hands back."""
        fill_counts(declared.parameters, values)
        counts = {parameter.count for parameter in declared.parameters}
        returned = []
        for parameter in declared.parameters:
            if parameter.name not in values:
                if parameter.output and not parameter.optional:
                    values[parameter.name] = OUT
                elif parameter.optional and (parameter.depth or parameter.base in self.spec.handles):
                    values[parameter.name] = None
                elif parameter.optional or parameter.name in counts or parameter.base.endswith("_flags_t"):
                    values[parameter.name] = 0
                else:
                    raise UnknownName(f"{declared.name} needs {parameter.name}", "The test gives it no value")
            if values[parameter.name] is OUT:
                count = values[parameter.count] if parameter.count else 1
                ctype = parameter.base + " *" * (parameter.depth - 1)
                # An adapter may read an [in,out] parameter, so that one starts as null.
                output = self.poisoned(ctype, count, initial=None if parameter.output else 0)
                values[parameter.name] = output
                returned.append((parameter, output))
        return returned

    def _invoke(self, declared: Function, values: dict[str, Any]) -> str:
        guards = self._guarded if self._guarding else None
        converter = Converter(self.spec, self.ffi, self._lasting, self._callback_failed, guards)
        arguments, traced = [], []
        for parameter in declared.parameters:
            argument, step = converter.convert(parameter.base, parameter.depth, values[parameter.name])
            arguments.append(argument)
            traced.append([parameter.name, parameter.ctype, step])
        outputs = {p.name: values[p.name] for p in declared.parameters if isinstance(values[p.name], Output)}

        name = declared.name
        call = self.recorder.begin_call(name, traced)
        number = self._bound(name)(*arguments)
        converter.take_back()
        code = self._code_name(number)
        self.recorder.end_call(call, name, code, {key: output.after() for key, output in outputs.items()})

        if converter.fields and code == "SUCCESS":
            self.recorder.fields.setdefault(name, set()).update(converter.fields)
        for key, output in outputs.items():
            if output.overrun:
                check = {"kind": "guard", "parameter": key}
                self.recorder.fail(
                    f"{name} wrote past the end of {key}", f"given {output.size} bytes", check=check
                )
        with self._lock:
            self._ownership.observe(name, values, list(outputs.values()), code == "SUCCESS")
        return code

    def _answer(self, function: str, parameter: Parameter, output: Output) -> Any:
        if parameter.count:
            return [value for index, value in enumerate(output.values) if output.is_written(index)]
        value = output.value
        if not output.written or (isinstance(value, Handle) and not value and "Get" not in function):
            # Going on would hand the adapter a wild pointer, and turn a clear failure into a crash.
            raise UnwrittenOutput(function, parameter.name, output.written)
        return value

    def _callback_failed(self, _kind: type, error: BaseException, _traceback: object) -> None:
        self.recorder.fail(f"a callback raised {type(error).__name__}", str(error))

    def poisoned(self, ctype: str, count: int = 1, initial: int | None = None) -> Output:
        """An output to pass to a call and to look at afterwards, whatever the call returns."""
        return Output(self.spec, self.ffi, ctype, count, initial)

    def info(self, handle: Handle, name: str) -> Any:
        """Ask the handle's own `*GetInfo`."""
        return queries.ask(self, queries.GET_INFO[handle.ctype], name, handle)

    def query(self, function: str, name: str, /, *handles: Any, **arguments: Any) -> Any:
        """Ask any `*GetInfo`."""
        return queries.ask(self, function, name, *handles, **arguments)

    def fetch(self, function: str, /, **values: Any) -> list[Any]:
        """Count, then fetch: the list that `urDeviceGet` and its like give."""
        if function not in self.spec.functions:
            raise names.lacking(function, self.spec.functions)
        parameters = self.spec.functions[function].parameters
        items = next(p for p in parameters if p.output and p.count)
        total = self.call(function, **values, **{parameters[-1].name: OUT})
        if total > 1 << 16:
            raise AssertionError(f"{function} gave an absurd count")
        return (
            list(self.call(function, **values, **{items.count or "": total, items.name: OUT}))
            if total
            else []
        )

    def launch(
        self,
        queue: int,
        kernel: int,
        size: Any,
        args: Any = (),
        local: Any = None,
        offset: Any = None,
        **rest: Any,
    ) -> Any:
        """Enqueue a kernel; see `launch_arguments`. Further keywords are the entry point's own."""
        return self.call(
            LAUNCH, hQueue=queue, hKernel=kernel, **launch_arguments(size, args, local, offset), **rest
        )

    def defer(self, action: Callable[..., object], /, *positional: Any, **values: Any) -> None:
        """Do this at teardown, before what was created earlier is released."""
        self._ownership.debts.append(Debt(action=partial(action, *positional, **values)))

    def finally_(self, action: Callable[[], object]) -> None:
        """Do this at teardown, once everything has been released."""
        self._ownership.debts.insert(0, Debt(action=action))

    def disown(self, value: int) -> None:
        """Leave one reference, or an allocation, to the test: teardown will not release it."""
        self._ownership.forget(int(value))

    @contextmanager
    def aside(self) -> Iterator[None]:
        """A block that is no part of the case: it leaves no trace, and releases what it made as it ends."""
        own = self.recorder, self._ownership, self._lasting, self._guarded
        self.recorder, self._ownership, self._lasting, self._guarded = (
            Recorder(),
            Ownership(self.spec),
            [],
            [],
        )
        try:
            yield
        finally:
            self.release_all(lambda error: None)
            self.recorder, self._ownership, self._lasting, self._guarded = own

    @contextmanager
    def guarding_inputs(self) -> Iterator[None]:
        """In this block a read past an input is a crash. So is a read of any but data after its call."""
        self.recorder.opaque("the inputs of a call end at a guard page")
        self._guarding = True
        try:
            yield
        finally:
            self._guarding = False

    def release_all(self, on_error: Callable[[Exception], None]) -> None:
        """Drain the case's queues, then give back all that it holds, newest first."""
        debts = self._ownership.debts
        debts.extend(Debt("urQueueFinish", 0, {"hQueue": queue}) for queue in self._ownership.queues())
        while debts:
            debt = debts[-1]
            try:
                debt.action() if debt.action else self.call(debt.function, **debt.arguments or {})
            except Exception as error:
                on_error(error)
            if debts and debts[-1] is debt:
                debts.pop()
            elif debt in debts:
                debts.remove(debt)
        # A late callback must find its code, so those are never freed.
        self._callbacks += [kept for kept in self._lasting if self.ffi.typeof(kept).kind == "function"]
        self._lasting.clear()
        self._guarded.clear()


class UnwrittenOutput(Exception):
    """A call succeeded and left an output poisoned, or a new handle null."""

    def __init__(self, function: str, parameter: str, null: bool) -> None:
        super().__init__(f"{function} succeeded and left {parameter} {'null' if null else 'unwritten'}")
        self.check = {"kind": "null" if null else "unwritten", "parameter": parameter}
