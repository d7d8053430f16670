"""One call's arguments, as the header's conditions see them."""

from functools import cache

from conformance.arguments.breaking import Rules
from fixtures import current_spec, skip
from urcts.runtime.names import lacking_enumerator
from urcts.runtime.values import UnknownName
from urcts.spec.expressions import UnreadableExpression, named_numbers


@cache
def names():
    return named_numbers(current_spec())


@cache
def rules_of(function):
    try:
        return Rules(current_spec().functions[function], names())
    except UnreadableExpression as error:
        raise UnknownName(str(error), "Teach it to urcts/spec/expressions.py") from error


def optional_outputs(function):
    """`pUserData` is tagged as one, but the runtime only hands it on."""
    return [
        parameter
        for parameter in function.parameters
        if parameter.optional
        and parameter.depth
        and "out" in parameter.tags
        and parameter.name != "pUserData"
    ]


def _member(enum, name):
    if member := enum.find(name):
        return member
    raise lacking_enumerator(name, enum)


def _inside(value, step):
    if isinstance(value, list) and isinstance(step, str):  # `pArgs->type` is the first element's
        value = value[0]
    if isinstance(value, dict):
        return value.get(step)
    return value[step] if isinstance(value, list) else None


def _replaced(value, steps, new):
    """A copy of `value` with `new` at the end of the steps."""
    if not steps:
        return new
    if isinstance(value, list):
        index, rest = (0, steps) if isinstance(steps[0], str) else (steps[0], steps[1:])
        return [_replaced(item, rest, new) if at == index else item for at, item in enumerate(value)]
    members = value if isinstance(value, dict) else {}
    return {**members, steps[0]: _replaced(members.get(steps[0]), steps[1:], new)}


class Call:
    def __init__(self, function, arguments):
        self.function, self.arguments = function, arguments
        self._spec = current_spec()

    def numbers(self):
        """The number at each place that a condition looks at, and the kind of that place."""
        values, kinds = {}, {}
        for place in rules_of(self.function.name).places:
            values[place], kinds[place] = self._number(place)
        return values, kinds

    def conditions_met(self):
        """The codes of the expression conditions that hold. None does for a valid call."""
        return [code for code, _ in rules_of(self.function.name).holding(self.numbers()[0])]

    def changed(self, changes, spare):
        """The arguments with new numbers. A pointer that stops being null gets `spare()`."""
        arguments = self.arguments
        for place, number in sorted(changes.items(), key=lambda change: len(change[0])):
            if self._number(place)[1] == "pointer":
                number = spare() if number else None
            arguments = _replaced(arguments, place, number)
        return arguments

    def _declaration(self, place):
        candidates, found = self.function.parameters, None
        for step in (step for step in place if isinstance(step, str)):
            found = next((candidate for candidate in candidates if candidate.name == step), None)
            if found is None:
                skip(f"a condition of {self.function.name} names {step}, which the header does not declare")
            candidates = self._spec.structs[found.base].members if found.base in self._spec.structs else []
        return found

    def _number(self, place):
        spec, declared = self._spec, self._declaration(place)
        value = self.arguments
        for step in place:
            value = _inside(value, step)
        base, depth = declared.base, declared.depth - isinstance(place[-1], int)
        if depth > 0 or base.endswith("_handle_t") or base in spec.callbacks or base in spec.structs:
            return int(value is not None), "pointer"
        enum = spec.enums.get(base) or spec.flags(base)
        if isinstance(value, str):
            members = [_member(enum, name) for name in value.split("|")]
            value = sum(member.value for member in members)
        return int(value or 0), "enumerator" if base in spec.enums else "number"
