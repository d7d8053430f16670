"""Makes the objects of a valid call, makes the call, and puts back what it changed."""

from dataclasses import replace
from functools import cache

from conformance.arguments.call import Call, optional_outputs
from conformance.arguments.defaults import default
from conformance.arguments.recipes import Made, Undo
from conformance.arguments.tables import recipe
from fixtures import OUT, UrError, needs, supports, unsupported
from fixtures.features import Skipped, Unsupported, promise_for
from fixtures.process import this_process
from fixtures.state import running
from urcts.runtime.arguments import fill_counts
from urcts.runtime.calls import UnwrittenOutput
from urcts.runtime.guarded import Guarded
from urcts.runtime.names import lacking
from urcts.runtime.outputs import Output
from urcts.runtime.values import NotInRelease

_CANNOT_BE_MADE = (Unsupported, Skipped, NotInRelease, UrError, UnwrittenOutput)
_promise = cache(promise_for)


@cache
def _unreadable():
    pages = Guarded(bytes(1 << 16))
    pages.take_back()
    return pages


def unreadable_address():
    """A placeholder that no code can use: whoever follows it dies on the host, before a device is asked."""
    return _unreadable().address


def is_claimed(function):
    """False if a device query says that the device lacks this entry point's feature."""
    promise = _promise(function)
    return promise is None or supports(promise)


def needs_claim(function):
    """End the case as `unsupported` unless the entry point `is_claimed`."""
    if promise := _promise(function):
        needs(promise)


def has_answer(function):
    """A query or a count-then-fetch call, which has nothing to do unless one of its outputs is set."""
    return any(p.count or p.name == "pPropValue" for p in optional_outputs(function))


class Caller:
    """Makes valid calls, on a context and objects of its own. Use it in a `with`."""

    def __init__(self, ur, made=()):
        """`made` has objects that it is to use, by their `Made`."""
        self.ur = ur
        self.handles = this_process().handles(running().target)
        #: The parameters of the last `prepare` that hold placeholders, each with the reason as an exception.
        self.placeholders = {}
        self._made = dict(made)
        self._undos = []
        self._busy_queues = set()

    def __enter__(self):
        return self

    def __exit__(self, *_exception):
        self._drain()
        while self._undos:
            self._reverse(*self._undos.pop())

    def get(self, made):
        if made not in self._made:
            self._made[made] = made.make(self)
        return self._made[made]

    def prepare(self, name, arguments=None, outputs=None, placeholders=False):
        """The valid call, not yet made, with these optional outputs set.

        With `placeholders`, what cannot be made is replaced. Such a call is fit only to be refused.
        """
        function, row = self.ur.spec.functions[name], recipe(name)
        chosen = row.arguments | (arguments or {})
        missing = {}

        def obtain(made, parameter):
            try:
                return self.get(made)
            except _CANNOT_BE_MADE as error:
                if not placeholders:
                    raise
                missing[parameter] = error
                return unreadable_address() if made.placeholder is None else made.placeholder

        for made in row.after:
            obtain(made, "")
        optional = optional_outputs(function)
        implied = {p.name for p in optional} | {p.count for p in function.parameters}
        if self.ur.spec.queries(name):
            implied.add("propSize")
        values = {}
        for parameter in function.parameters:
            if parameter.name in row.only_with and not supports(row.only_with[parameter.name]):
                values[parameter.name] = None
            elif parameter.name in chosen:
                values[parameter.name] = self._resolve(parameter, chosen[parameter.name], obtain)
            elif parameter.name not in implied:
                value = default(self.ur.spec, function, parameter)
                values[parameter.name] = self._resolve(parameter, value, obtain)
        if outputs is None:
            outputs = [parameter.name for parameter in optional] if has_answer(function) else []
        for parameter in optional:
            if parameter.name not in values:
                wanted = parameter.name in outputs
                values[parameter.name] = self._output(function, parameter, values) if wanted else None
        if "propSize" in implied and function.parameter("propSize"):
            values.setdefault("propSize", values["pPropValue"].size if values["pPropValue"] else 0)
        fill_counts(function.parameters, values)
        self.placeholders = missing
        return Call(
            function, {parameter.name: values.get(parameter.name, 0) for parameter in function.parameters}
        )

    def _output(self, function, parameter, values):
        if parameter.name == "pPropValue":
            queries = self.ur.spec.enums[function.parameter("propName").base]
            return self.ur.poisoned(queries.find(values["propName"]).type)
        ctype = parameter.base + " *" * (parameter.depth - 1)
        return self.ur.poisoned(ctype, initial=None if parameter.output else 0)

    def _resolve(self, declared, value, obtain, parameter=None):
        """Make what the value refers to, and spell out what a condition may look at: counts and `stype`."""
        parameter = parameter or declared.name
        if isinstance(value, Made):
            value = obtain(value, parameter)
        if declared.count and not (value is None or value is OUT or isinstance(value, list | Output)):
            value = [value]
        if isinstance(value, list):
            return [self._resolve(replace(declared, count=None), item, obtain, parameter) for item in value]
        if not isinstance(value, dict):
            return value
        struct = self.ur.spec.structs[declared.base]
        members = {
            m.name: self._resolve(m, value[m.name], obtain, parameter)
            for m in struct.members
            if m.name in value
        }
        fill_counts(struct.members, members)
        return {"stype": struct.stype, **members} if struct.stype else members

    def perform(self, name, arguments=None, undo=None):
        """Make the valid call, as a step towards another one."""
        if name not in self.ur.spec.functions:
            raise lacking(name, self.ur.spec.functions)
        needs_claim(name)
        call = self.prepare(name, arguments)
        outputs = self.run(call, undo)
        for parameter, value in call.arguments.items():
            if isinstance(value, Output) and not value.written:  # poison must not become the next argument
                raise UnwrittenOutput(name, parameter, null=False)
        return outputs

    def run(self, call, undo=None):
        """Make a valid call. Returns its outputs by name."""
        name, arguments = call.function.name, call.arguments
        # Later cases get a new process. The tests of loader/ show what a teardown does to other users.
        if name in ("urLoaderInit", "urLoaderTearDown"):
            running().last_of_its_process = True
        try:
            returned = self.ur.call(name, **arguments)
        except UrError as error:
            if error.code in recipe(name).declines:
                unsupported(name, f"{error}, as the spec permits")
            raise
        answers = iter(returned if isinstance(returned, tuple) else [returned])
        outputs = {
            parameter: next(answers) if value is OUT else value.value
            for parameter, value in arguments.items()
            if value is OUT or isinstance(value, Output)
        }
        if "hQueue" in arguments and "phEvent" in arguments:
            self._busy_queues.add(arguments["hQueue"])
        self._undos = [entry for entry in self._undos if getattr(entry[0], "function", None) != name]
        if undo := undo or recipe(name).undo:
            self._undos.append((undo, arguments | outputs))
        return outputs

    def _drain(self):
        while self._busy_queues:
            self.ur.urQueueFinish(self._busy_queues.pop())

    def _reverse(self, undo, done):
        if not isinstance(undo, Undo):
            undo(self.ur, done)
            return
        required = [p.name for p in self.ur.spec.functions[undo.function].parameters if not p.optional]
        sources = {name: name for name in required if name in done and name != "numEventsInWaitList"}
        arguments = {
            name: self.get(source) if isinstance(source, Made) else done[source]
            for name, source in (sources | undo.renamed).items()
        }
        if None in arguments.values():  # an optional output that was not asked for
            return
        returned = self.ur.call(undo.function, **arguments)
        if returned is not None and returned in done.values():  # the caller's own handle, not a new reference
            self.ur.disown(returned)
        if "hQueue" in arguments:
            self.ur.urQueueFinish(arguments["hQueue"])
