"""Turns a test's values into C arguments, and into what the trace says of them."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from urcts.runtime import names
from urcts.runtime.guarded import Guarded
from urcts.runtime.outputs import Output, address_space
from urcts.runtime.recorder import describe_data
from urcts.runtime.values import NotInRelease, Typed, is_data
from urcts.spec import Enum, Parameter, Spec

#: The value for cffi, and the value for the trace.
Converted = tuple[Any, Any]


def fill_counts(parameters: Iterable[Parameter], values: dict[str, Any]) -> None:
    """Give each array's count parameter its length, unless the test gave one."""
    for parameter in parameters:
        value = values.get(parameter.name)
        if parameter.count and parameter.count not in values:
            if isinstance(value, list | tuple):
                values[parameter.count] = len(value)
            elif isinstance(value, Output):
                values[parameter.count] = value.count


class Converter:
    """Converts the arguments of one call, and keeps their memory alive for as long as it lives."""

    def __init__(
        self,
        spec: Spec,
        ffi: Any,
        lasting: list[Any],
        on_error: Callable[..., None],
        guards: list[Guarded] | None = None,
    ) -> None:
        self._spec, self._ffi = spec, ffi
        self._temporary: list[Any] = []
        #: Data and callbacks, which an adapter may use after the call.
        self._lasting = lasting
        self._on_error = on_error
        #: If given, every input is copied before a guard page, and kept in this list.
        self._guards = guards
        #: As `struct/field/member`, the fields that were given a value.
        self.fields: set[str] = set()

    def convert(self, base: str, depth: int, value: Any) -> Converted:
        spec = self._spec
        if depth:
            return self._pointer(base, depth, value)
        if base in spec.handles:
            return self._address(value)
        if base in spec.enums:
            return self._named(spec.enums[base], value)
        if base in spec.structs:
            return self._struct(base, value)
        if base in spec.callbacks:
            return self._callback(base, value)
        if flags := spec.flags(base):
            return self._named(flags, value)
        if base in ("float", "double"):
            return float(value), float(value)
        number = operator.index(value or 0) + 0
        space = address_space(base)
        return number, {"space": space, "address": number} if space else number

    def _address(self, value: Any) -> Converted:
        address = 0 if value is None else operator.index(value) + 0
        if not address:
            return self._ffi.NULL, None
        return self._ffi.cast("void *", address), {"space": "at", "address": address}

    def _named(self, enum: Enum, value: Any) -> Converted:
        if isinstance(value, int) or not getattr(value, "known", True):
            number = getattr(value, "value", value) + 0
            return number, number
        members = []
        for name in value.split("|") if isinstance(value, str) else sorted(value):
            member = enum.find(name.strip())
            if member is None:
                raise names.lacking_enumerator(name.strip(), enum)
            members.append(member)
        number = 0
        for member in members:
            number |= member.value
        return number, {"name": " | ".join(m.name for m in members), "value": number} if members else 0

    def _struct(self, name: str, value: Any) -> Converted:
        declared = self._spec.structs[name]
        value = value.value if isinstance(value, Typed) else value
        if not isinstance(value, dict):  # (x, y, z) for an offset or a region
            value = dict(zip((member.name for member in declared.members), value, strict=True))
        values = {"stype": declared.stype, **value} if declared.stype else dict(value)
        fill_counts(declared.members, values)
        members, traced = {}, {}
        for member in declared.members:
            if member.name not in values:
                continue
            given = values.pop(member.name)
            if given is not None and member.name not in ("stype", "pNext"):
                self.fields.add(f"{name}/field/{member.name}")
            if member.ctype.endswith("]"):
                items = [self.convert(member.base, member.depth, item) for item in given]
                members[member.name] = [item for item, _ in items]
                traced[member.name] = {
                    "array": member.base,
                    "items": [item for _, item in items],
                    "inline": True,
                }
            else:
                members[member.name], traced[member.name] = self.convert(member.base, member.depth, given)
        for field, given in values.items():
            error = names.lacking(field, [member.name for member in declared.members], name)
            if given or not isinstance(error, NotInRelease):
                raise error
        return members, {"struct": name, "fields": traced}

    def _callback(self, ctype: str, function: Any) -> Converted:
        if function is None:
            return self._ffi.NULL, None
        if not isinstance(function, self._ffi.CData):
            function = self._ffi.callback(ctype, function, onerror=self._on_error)
        self._lasting.append(function)
        return function, {"callback": ctype, "function": id(function)}

    def _pointer(self, base: str, depth: int, value: Any) -> Converted:
        if isinstance(value, Output):
            return value.pointer, value.before()
        if isinstance(value, Typed):
            base, depth = value.ctype.replace("*", "").strip(), value.ctype.count("*") + 1
            if base.startswith("ur_") and base.endswith(("_desc_t", "_properties_t")):
                self._require_struct(base)
            value = value.value
        if isinstance(value, str):
            text = self._keep(self._ffi.new("char[]", value.encode()), self._temporary)
            return text, {"str": str(value)}
        if is_data(value):
            from urcts.runtime.data import as_bytes  # discovery passes no data, and so starts without numpy

            data = as_bytes(value)
            return self._keep(self._ffi.new("char[]", data.tobytes()), self._lasting), describe_data(data)
        if isinstance(value, dict):
            self._require_struct(base)
            members, traced = self._struct(base, value)
            return self._keep(self._ffi.new(f"{base} *", members), self._temporary), traced
        if isinstance(value, list | tuple):
            if not value:
                return self._ffi.NULL, None
            element = base + " *" * (depth - 1)
            items = [self.convert(base, depth - 1, item) for item in value]
            memory = self._ffi.new(f"{element}[]", [item for item, _ in items])
            return self._keep(memory, self._temporary), {
                "array": element,
                "items": [item for _, item in items],
            }
        if getattr(value, "ctype", None) == base:
            raise TypeError(f"expected a list of {base}, not one")
        return self._address(value)

    def _require_struct(self, name: str) -> None:
        if name not in self._spec.structs:
            raise names.lacking(name, self._spec.structs)

    def _keep(self, memory: Any, keeper: list[Any]) -> Any:
        if self._guards is None:
            keeper.append(memory)
            return self._ffi.cast("void *", memory)
        data = bytes(self._ffi.buffer(memory))
        is_data = keeper is self._lasting  # which cffi has given a terminator
        self._guards.append(copy := Guarded(data[:-1] if is_data else data))
        if not is_data:
            keeper.append(copy)
        return self._ffi.cast("void *", copy.address)

    def take_back(self) -> None:
        """Once the call has returned: arrays, structs and names that were guarded become unreadable."""
        for copy in self._temporary if self._guards is not None else []:
            copy.take_back()
