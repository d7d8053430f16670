"""What the header says, as plain data."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple


class Statement(NamedTuple):
    """One thing that the spec says. The key is the same in every release that words it the same."""

    key: str
    #: For a field, its struct.
    function: str
    #: brief, details, parameter, expression, prose (a return condition in words), query, field or unread
    kind: str
    text: str


def _key(*parts: str, text: str) -> str:
    return "/".join([*parts, format(zlib.crc32(text.encode()), "08x")])


@dataclass
class Parameter:
    """A parameter of a function, or a member of a struct."""

    name: str
    #: The declared type, such as `const ur_event_handle_t *`.
    ctype: str
    #: The type without `const` and stars.
    base: str
    #: The number of stars.
    depth: int
    doc: str
    #: The words in the leading brackets of the comment: in, out, optional, alloc, range, ...
    tags: frozenset[str]
    #: The sibling that holds the number of elements, for an array.
    count: str | None = None

    @property
    def optional(self) -> bool:
        return "optional" in self.tags

    @property
    def output(self) -> bool:
        return "out" in self.tags and "in" not in self.tags and self.depth > 0


@dataclass
class Condition:
    """A reason for which a function returns a code."""

    function: str
    #: Without `UR_RESULT_ERROR_`.
    code: str
    text: str
    #: The C expression, where the header gives one and not prose.
    expression: str | None

    @property
    def statement(self) -> Statement:
        kind = "expression" if self.expression else "prose"
        key = _key(self.function, "returns", self.code, text=self.text)
        return Statement(key, self.function, kind, f"Returns {self.code}: {self.text}")


@dataclass
class Function:
    name: str
    brief: str
    details: list[str]
    parameters: list[Parameter]
    #: Every result that the header lists, without `UR_RESULT_` and `ERROR_`.
    codes: list[str]
    conditions: list[Condition]
    #: Comment lines that fit no known form.
    unread: list[str]

    @property
    def experimental(self) -> bool:
        return is_experimental(self.name)

    def parameter(self, name: str) -> Parameter | None:
        return next((parameter for parameter in self.parameters if parameter.name == name), None)


def is_experimental(function: str) -> bool:
    return function.endswith(("Exp", "Ext"))


@dataclass
class Enumerator:
    name: str
    #: Without the prefix that the enumeration's members share.
    short: str
    value: int
    doc: str
    #: For a query, the type of its answer: `uint32_t`, `char[]`, `size_t[3]`, `void *`.
    type: str | None
    optional: bool
    deprecated: bool


@dataclass
class Enum:
    name: str
    #: By short name, in the header's order.
    members: dict[str, Enumerator]

    def find(self, name: str) -> Enumerator | None:
        """The member with this short or full name."""
        return self.members.get(name) or next((m for m in self.members.values() if m.name == name), None)


@dataclass
class Struct:
    name: str
    union: bool
    members: list[Parameter]
    #: The enumerator that `stype` must hold.
    stype: str | None

    def statements(self) -> Iterator[Statement]:
        """The rule of each field, apart from those that every extensible struct has."""
        for member in self.members:
            if member.name not in ("stype", "pNext"):
                yield Statement(
                    f"{self.name}/field/{member.name}", self.name, "field", f"{member.name}: {member.doc}"
                )


@dataclass
class Spec:
    #: SHA-256 of the header's text.
    digest: str
    api_version: str
    functions: dict[str, Function] = field(default_factory=dict)
    enums: dict[str, Enum] = field(default_factory=dict)
    structs: dict[str, Struct] = field(default_factory=dict)
    handles: set[str] = field(default_factory=set)
    #: Plain typedefs, such as `ur_bool_t`, with what they stand for.
    aliases: dict[str, str] = field(default_factory=dict)
    callbacks: set[str] = field(default_factory=set)
    #: Macros with a number or a string for a value.
    constants: dict[str, int | str] = field(default_factory=dict)
    #: The declarations as C that cffi accepts.
    declarations: str = ""

    def flags(self, ctype: str) -> Enum | None:
        """The enumeration whose bits a `*_flags_t` type holds."""
        return self.enums.get(ctype.removesuffix("s_t") + "_t") if ctype.endswith("_flags_t") else None

    def queries(self, function: str) -> list[Enumerator]:
        """What a `*GetInfo` function can be asked; empty for any other function."""
        parameters = self.functions[function].parameters
        if not any(p.base == "void" and "out" in p.tags and p.name != "pUserData" for p in parameters):
            return []
        enum = next((self.enums[p.base] for p in parameters if p.base.endswith("_info_t")), None)
        return list(enum.members.values()) if enum else []

    def all_statements(self) -> Iterator[Statement]:
        for name in self.functions:
            yield from self.statements(name)
        for struct in self.structs.values():
            yield from struct.statements()

    def statements(self, name: str) -> Iterator[Statement]:
        """Everything that the header says of one function."""
        function = self.functions[name]
        yield Statement(f"{name}/brief", name, "brief", function.brief)
        for text in function.details:
            yield Statement(_key(name, "details", text=text), name, "details", text)
        for parameter in function.parameters:
            text = f"{parameter.name}: {parameter.doc}"
            yield Statement(f"{name}/parameter/{parameter.name}", name, "parameter", text)
        for condition in function.conditions:
            yield condition.statement
        for query in self.queries(name):
            yield Statement(f"{name}/query/{query.name}", name, "query", f"{query.name}: {query.doc}")
        for text in function.unread:
            yield Statement(_key(name, "unread", text=text), name, "unread", text)


def words(text: str) -> str:
    """Text without markup and case, so that a quotation matches however the header wraps it."""
    return " ".join(re.sub(r"`|::", "", text).lower().split())
