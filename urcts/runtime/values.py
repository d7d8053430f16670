"""The Python forms of UR's values."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from urcts.spec import Enum

#: The byte that marks memory which nothing should have written, and how many of them lie around an output.
POISON = 0xA5
GUARD = 64


class UrError(Exception):
    """An entry point did not return `SUCCESS`."""

    def __init__(self, function: str, code: str, subject: str = "") -> None:
        super().__init__(f"{function} returned {code}")
        self.function = function
        self.code = code
        #: The query that was asked, if any.
        self.subject = subject


class NotInRelease(Exception):
    """The header, like some supported release, has no such function, parameter, struct or enumerator."""


class UnknownName(Exception):
    """A test needs something of the header that is not there, and no release excuses that."""

    def __init__(self, missing: str, advice: str = "") -> None:
        super().__init__(missing, advice)
        self.missing, self.advice = missing, advice


class Handle(int):
    """A handle: its address, which knows its C type."""

    ctype: str

    def __new__(cls, address: int, ctype: str) -> Self:
        handle = super().__new__(cls, address)
        handle.ctype = ctype
        return handle

    def __repr__(self) -> str:
        return f"<{self.ctype} {int(self):#x}>"


def _false_unless_misspelt(enum: Enum, name: object) -> bool:
    """The answer to a comparison that failed. It raises for a misspelt enumerator, which is never equal."""
    from urcts.runtime import names  # which imports this module

    if (
        type(name) is str
        and name.isupper()
        and name.isidentifier()
        and not names.is_enumerator_of_a_release(name)
    ):
        names.require_known(name, enum.members, enum.name)
    return False


class Name(str):
    """An enumerator by its short name, such as `COMPLETE`. Any other number is not `known`."""

    value: int
    known: bool
    enum: Enum

    @classmethod
    def of(cls, enum: Enum, value: int) -> Self:
        member = next((m for m in enum.members.values() if m.value == value), None)
        name = cls(member.short if member else str(value))
        name.value, name.known, name.enum = value, member is not None, enum
        return name

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, str):
            return NotImplemented
        return str.__eq__(self, other) or _false_unless_misspelt(self.enum, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class Flags(frozenset[str]):
    """A set of flags by their short names. It is not `known` if it has a bit that the header lacks."""

    value: int
    known: bool
    enum: Enum

    @classmethod
    def of(cls, enum: Enum, value: int) -> Self:
        members = [m for m in enum.members.values() if m.value and value & m.value == m.value]
        flags = cls(member.short for member in members)
        rest = value
        for member in members:
            rest &= ~member.value
        flags.value, flags.known, flags.enum = value, rest == 0, enum
        return flags

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or _false_unless_misspelt(self.enum, name)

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


def is_data(value: object) -> bool:
    """Bytes, or a numpy array or scalar."""
    return isinstance(value, bytes | bytearray) or hasattr(type(value), "__array_interface__")
