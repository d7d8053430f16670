"""The Python forms of UR's values."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from urcts.spec import Enum


class UrError(Exception):
    """An entry point did not return `SUCCESS`."""

    def __init__(self, function: str, code: str, subject: str = "") -> None:
        super().__init__(f"{function} returned {code}")
        self.function = function
        self.code = code
        #: The query that was asked, if any.
        self.subject = subject


class NotInRelease(Exception):
    """This runtime's header has no such function, parameter, struct or enumerator."""


class Handle(int):
    """A handle: its address, which knows its C type."""

    ctype: str

    def __new__(cls, address: int, ctype: str) -> Self:
        handle = super().__new__(cls, address)
        handle.ctype = ctype
        return handle

    def __repr__(self) -> str:
        return f"<{self.ctype} {int(self):#x}>"


class Name(str):
    """An enumerator by its short name, such as `COMPLETE`. Any other number is not `known`."""

    value: int
    known: bool
    enum: str

    @classmethod
    def of(cls, enum: Enum, value: int) -> Self:
        member = next((m for m in enum.members.values() if m.value == value), None)
        name = cls(member.short if member else str(value))
        name.value, name.known, name.enum = value, member is not None, enum.name
        return name


class Flags(frozenset[str]):
    """A set of flags by their short names. It is not `known` if it has a bit that the header lacks."""

    value: int
    known: bool
    enum: str

    @classmethod
    def of(cls, enum: Enum, value: int) -> Self:
        members = [m for m in enum.members.values() if m.value and value & m.value == m.value]
        flags = cls(member.short for member in members)
        rest = value
        for member in members:
            rest &= ~member.value
        flags.value, flags.known, flags.enum = value, rest == 0, enum.name
        return flags

    def __repr__(self) -> str:
        return "|".join(sorted(self)) if self and self.known else hex(self.value)


@dataclass(frozen=True)
class Typed:
    """A struct or an array for a place that does not name its type: `void *`, `pNext`."""

    ctype: str
    value: dict[str, Any] | list[Any]


def struct(ctype: str, **members: Any) -> Typed:
    """A struct to pass as `void *` or to chain with `pNext`. Elsewhere a plain dict will do."""
    return Typed(ctype, members)


def array(ctype: str, items: Iterable[Any]) -> Typed:
    """An array of `ctype` to pass as `void *`."""
    return Typed(ctype, list(items))


class _Out:
    def __repr__(self) -> str:
        return "OUT"


#: Pass this for an optional output that is wanted: the call then returns it.
OUT = _Out()
