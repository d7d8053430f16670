"""Poisoned, guarded memory for a call to write to, and the Python form of what it wrote."""

from typing import Any

from urcts.runtime import names
from urcts.runtime.values import GUARD, POISON, Flags, Handle, Name, NotInRelease
from urcts.spec import Spec

_POISON = bytes([POISON])


def address_space(ctype: str) -> str | None:
    """For number types that name an object, the space in which a trace looks that number up."""
    if ctype.endswith("native_handle_t"):
        return "native"
    return "sync" if ctype.endswith("sync_point_t") else None


class Output:
    """`count` elements of `ctype` that start poisoned, or as `initial` bytes, with guard bytes after them."""

    def __init__(self, spec: Spec, ffi: Any, ctype: str, count: int = 1, initial: int | None = None) -> None:
        self._spec, self._ffi = spec, ffi
        self.ctype, self.count, self.initial = ctype, count, initial
        try:
            self._item_size: int = ffi.sizeof(ctype)
        except ffi.error as error:
            if ctype.startswith("ur_exp_") and ctype.endswith("_handle_t"):  # names.txt lists no handles
                raise NotInRelease(f"this release has no {ctype}") from error
            raise names.lacking(ctype, [*spec.handles, *spec.structs, *spec.enums, *spec.aliases]) from error
        self.size = self._item_size * count
        self._memory = ffi.new("char[]", _POISON * (self.size + GUARD))
        self._buffer = ffi.buffer(self._memory)
        self.pointer = ffi.cast("void *", self._memory)
        if initial is not None:
            self._buffer[: self._item_size] = initial.to_bytes(self._item_size, "little")

    @property
    def data(self) -> bytes:
        return bytes(self._buffer[: self.size])

    @property
    def written(self) -> bool:
        return bool(self.data != _POISON * self.size)

    @property
    def overrun(self) -> bool:
        return bool(self._buffer[self.size : self.size + GUARD] != _POISON * GUARD)

    def is_written(self, index: int) -> bool:
        start = index * self._item_size
        return bool(self._buffer[start : start + self._item_size] != _POISON * self._item_size)

    @property
    def values(self) -> list[Any]:
        ctype = "uint8_t" if self.ctype == "bool" else self.ctype  # cffi refuses to read a poisoned bool
        items = self._ffi.cast(f"{ctype} *", self._memory)
        return [self._decode(self.ctype, items[index]) for index in range(self.count)]

    @property
    def value(self) -> Any:
        return self.values[0]

    def _decode(self, ctype: str, raw: Any) -> Any:
        spec = self._spec
        if ctype in spec.handles:
            return Handle(int(self._ffi.cast("uintptr_t", raw)), ctype)
        if ctype.endswith("*") or ctype in spec.callbacks:
            return int(self._ffi.cast("uintptr_t", raw))
        if ctype.endswith("]"):
            return [self._decode(ctype.partition("[")[0], item) for item in raw]
        if ctype in spec.enums:
            return Name.of(spec.enums[ctype], raw)
        if ctype in spec.structs:
            members = spec.structs[ctype].members
            return {
                m.name: self._decode(m.ctype.removeprefix("const "), getattr(raw, m.name)) for m in members
            }
        flags = spec.flags(ctype)
        return Flags.of(flags, raw) if flags else raw

    def before(self) -> dict[str, Any]:
        """How the trace shows it on the way in."""
        plain = self.ctype in self._spec.structs or self.ctype in ("char", "uint8_t")
        step: dict[str, Any] = {"out": "uint8_t", "count": self.size} if plain else {}
        step = step or {"out": self.ctype, "count": self.count}
        if plain and self.size <= 1 << 16 and self.written:
            step["before"] = {"bytes": self.data, "size": self.size}
        elif self.initial is not None:
            step["initial"] = {"space": "at", "address": int(self.initial)} if self.initial else None
        return step

    def after(self) -> Any:
        """How the trace shows it on the way out."""
        if self.ctype in self._spec.structs or self.ctype in ("char", "uint8_t"):
            return {"bytes": self.data if self.size <= 1 << 16 else None, "size": self.size}
        return [self._traced(index, value) for index, value in enumerate(self.values[:256])]

    def _traced(self, index: int, value: Any) -> Any:
        if not self.is_written(index):
            return {"poison": True}
        if isinstance(value, Handle) or self.ctype.endswith("*"):
            return {"space": "at", "address": int(value)} if value else None
        if isinstance(value, Name | Flags):
            enum = self._spec.flags(self.ctype) or self._spec.enums[self.ctype]
            shorts = [value] if isinstance(value, Name) else sorted(value)
            name = " | ".join(enum.members[short].name for short in shorts) if value.known else ""
            return {"name": name, "value": value.value} if name else value.value
        space = address_space(self.ctype)
        return {"space": space, "address": value} if space else value
