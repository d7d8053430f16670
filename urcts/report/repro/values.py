"""The values of a trace as C expressions. What needs a variable is declared first."""

import re
from dataclasses import dataclass
from typing import Any

from urcts.report.repro import c_text
from urcts.report.repro.c_text import Unreplayable
from urcts.report.repro.scope import Scope, Variable

_LARGEST_ON_STACK = 4096


@dataclass
class Output:
    """The variable that a call writes to."""

    name: str
    ctype: str
    count: int
    is_array: bool
    #: The variable that gives its length, where that is not `count`.
    length: str = ""

    @property
    def pointer(self) -> str:
        return self.name if self.is_array else f"&{self.name}"

    @property
    def size(self) -> str:
        if self.ctype == "uint8_t":
            return str(self.count)
        return f"{self.count} * sizeof *{self.name}" if self.is_array else f"sizeof {self.name}"

    def item(self, index: int) -> str:
        return f"{self.name}[{index}]" if self.is_array else self.name


def _bare(ctype: str) -> str:
    return " ".join(ctype.replace("const", "").replace("*", " * ").split())


def _cast(text: str, have: str, want: str) -> str:
    """`want` is empty for a member of a struct, whose type the trace does not give."""
    if not want or _bare(want) in (_bare(have), "void *") or _bare(have) == "void *":
        return text
    return f"({want})({text})" if " " in text else f"({want}){text}"


def _is_made_up(address: int) -> bool:
    """A number that a test passes as a pointer, and that points to nothing in any process."""
    return address < 1 << 20 or address >> 48 not in (0, 0xFF00, 0xFFFF) or address >= 2**64 - (1 << 20)


def output(scope: Scope, form: dict[str, Any], wish: str, poisoned: bool, guarded: bool) -> Output:
    """Declare an output, and name the objects that it is the first to give."""
    kind, count = c_text.ctype(form["out"]), int(form["count"])
    held = [item if isinstance(item, dict) else {} for item in form.get("values", ())]
    given = {at: item.get("new") or item.get("ref") for at, item in enumerate(held)}
    new = {at: name for at, name in given.items() if name and name not in scope.variables}
    is_array = count != 1 or guarded or kind == "uint8_t"
    name = scope.name_for(new[0]) if new and not is_array else scope.fresh_name(wish)
    made = Output(name, kind, count, is_array)
    initial = expression(scope, form["initial"], kind, wish) if "initial" in form else None
    declared = c_text.declaration(kind, name)
    if is_array:
        storage = "static " if count > _LARGEST_ON_STACK else ""
        room = " + GUARD" if guarded or kind == "uint8_t" or not count else ""
        scope.add(f"{storage}{declared}[{count}{room}];")
    elif initial or not poisoned:
        scope.add(f"{declared} = {initial or ('NULL' if _is_pointer(kind) else '0')};")
    else:
        scope.add(f"{declared};")
    if is_array or (poisoned and not initial):
        scope.support.add("poison")
        scope.add(f"memset({made.pointer}, POISON, sizeof {name});")
    if is_array and initial:
        scope.add(f"{name}[0] = {initial};")
    if "before" in form:
        scope.store(name, form["before"], poisoned=True)
    for at, reference in new.items():
        scope.variables[reference] = Variable(made.item(at), kind)
    return made


def text_output(scope: Scope, wish: str, length: str) -> Output:
    """Declare room for a string whose length another runtime may give otherwise."""
    name = scope.fresh_name(wish)
    scope.support.add("poison")
    scope.add(f"uint8_t {name}[{length} + GUARD];", f"memset({name}, POISON, sizeof {name});")
    return Output(name, "uint8_t", 0, is_array=True, length=length)


def _is_pointer(ctype: str) -> bool:
    is_number = re.search(r"native_handle_t$|image_mem_native|image_native", ctype)
    return "*" in ctype or (ctype.endswith("_handle_t") and not is_number)


def pass_output(made: Output, ctype: str) -> str:
    if ctype.startswith("const") and "*" in made.ctype and not made.ctype.startswith("const"):
        return f"({ctype}){made.pointer}"  # C does not add a `const` two levels down
    return _cast(made.pointer, f"{made.ctype} *", ctype)


def _members(scope: Scope, form: dict[str, Any]) -> list[str]:
    members = []
    for name, value in form["fields"].items():
        # Only its name tells that a member points to a struct, and does not hold it.
        points = isinstance(value, dict) and "struct" in value and re.match("p[A-Z]", name)
        members.append(
            f".{c_text.identifier(name)} = {expression(scope, value, 'void *' if points else '', name)}"
        )
    return members or ["0"]


def _struct(scope: Scope, form: dict[str, Any], ctype: str) -> str:
    kind, members = c_text.identifier(form["struct"]), _members(scope, form)
    if "*" not in ctype:
        return (f"({kind})" if ctype else "") + "{" + ", ".join(members) + "}"
    name = scope.fresh_name(re.sub(r"^ur_(exp_)?|_t$", "", kind))
    one_line = f"{kind} {name} = {{{', '.join(members)}}};"
    if len(one_line) + 2 <= c_text.WIDTH:
        scope.add(one_line)
    else:
        scope.add(f"{kind} {name} = {{", *(f"    {member}," for member in members), "};")
    return _cast(f"&{name}", f"{kind} *", ctype)


def _array(scope: Scope, form: dict[str, Any], ctype: str, wish: str) -> str:
    kind = c_text.ctype(form["array"])
    structs = "*" not in kind and any(isinstance(item, dict) and "struct" in item for item in form["items"])
    items = [expression(scope, item, "" if structs else kind, wish) for item in form["items"]]
    if form.get("inline"):
        return "{" + ", ".join(items) + "}"
    if "*" in kind and (ctype.startswith("const") or not ctype):
        kind = f"const {kind}"
    if (
        len(items) == 1
        and kind.endswith(("_handle_t", "sync_point_t"))
        and re.fullmatch(r"[a-z][\w\[\]>-]*", items[0])
    ):
        return _cast(f"&{items[0]}", f"{kind} *", ctype)
    literal = f"({kind}[]){{{', '.join(items)}}}"
    if structs or len(literal) > 60:
        literal = scope.fresh_name(wish)
        opening = f"{c_text.declaration(kind, literal)}[] = {{"
        if structs:
            rows = [
                row
                for item in items
                for row in c_text.wrapped("    {", re.split(r", (?=\.)", item[1:-1]), "},")
            ]
            scope.add(opening, *rows, "};")
        else:
            scope.add(*c_text.wrapped(opening, items, "};"))
    return _cast(literal, f"{kind} *", ctype)


def _reference(scope: Scope, form: dict[str, Any], ctype: str) -> str:
    variable = scope.variable(form["ref"])
    if offset := int(form.get("offset", 0)):
        start = variable.text if variable.ctype == "uint8_t *" else f"(uint8_t *){variable.text}"
        return _cast(f"{start} {'+' if offset > 0 else '-'} {abs(offset)}", "uint8_t *", ctype)
    return _cast(variable.text, variable.ctype, ctype)


def bytes_pointer(scope: Scope, form: dict[str, Any]) -> str:
    """An address, as a pointer that arithmetic can follow."""
    text = expression(scope, form, "", "memory")
    return (
        text
        if form.get("offset") or scope.variable(form["ref"]).ctype == "uint8_t *"
        else f"(uint8_t *){text}"
    )


def expression(scope: Scope, value: Any, ctype: str, wish: str) -> str:
    """`ctype` is the type of its place, if known, and `wish` the name of that place."""
    match value:
        case None:
            return "NULL"
        case int() if ctype in ("bool", "ur_bool_t") and value in (0, 1):
            return "true" if value else "false"
        case int() if "Native" in wish and wish.startswith("h") and not _is_made_up(value):
            raise Unreplayable("the case makes native objects through the driver's own API")
        case int() | float():
            return c_text.number(value)
        case {"out": _}:
            return pass_output(output(scope, value, wish, poisoned=True, guarded=False), ctype)
        case {"name": name, "value": number}:
            return c_text.enumerators(name) if name else c_text.number(number)
        case {"str": str(text)}:
            return _cast(c_text.string(text), "char *", ctype)
        case {"ref": _}:
            return _reference(scope, value, ctype)
        case {"address": int(address)} if _is_made_up(address):
            return f"(void *){c_text.number(address)}"
        case {"address": _}:
            raise Unreplayable("it uses memory or an object that no recorded call made")
        case {"blob": _} | {"pattern": _}:
            text = scope.bytes_at(value, wish)
            return _cast(text, "uint64_t *" if text.startswith("&") else "uint8_t *", ctype)
        case {"struct": _}:
            return _struct(scope, value, ctype)
        case {"array": _}:
            return _array(scope, value, ctype, wish)
        case {"callback": _}:
            return scope.callback(value)
    raise Unreplayable("the trace holds a value of an unknown form")
