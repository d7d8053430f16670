"""The body of `main` as it is written: its lines, its variables, its data and its callbacks."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from urcts.report.repro import c_text, data
from urcts.report.repro.c_text import Unreplayable

#: Names that C, its library or the support functions have taken.
_TAKEN = """adapter platform device result death leave calls code gates signal sync index time exit
free read write link wait stdout int char long short float double const default register before iteration
growth config spare main differ memset memcpy printf"""

#: The parameters of the callbacks that take more than their user data.
_CALLBACKS = {
    "ur_event_callback_t": "ur_event_handle_t hEvent, ur_execution_info_t execStatus, void *pUserData",
    "ur_exp_enqueue_native_command_function_t": "ur_queue_handle_t hQueue, void *pUserData",
    "ur_logger_callback_t": "ur_logger_level_t level, const char *pLoggerMsg, void *pUserData",
}


@dataclass
class Variable:
    #: How C spells it, such as `queue` or `devices[1]`.
    text: str
    ctype: str


def _literal(content: bytes) -> str:
    return '"' + "".join(f"\\x{byte:02X}" for byte in content) + '"'


class Scope:
    def __init__(self, blobs: dict[str, str], names: Iterable[str]) -> None:
        """`names` are all that the replay gives. One that is alone of its kind loses its number."""
        self.lines: list[str] = []
        #: The parts of the support library that it uses.
        self.support: set[str] = set()
        self.arrays: dict[bytes, str] = {}
        self.callbacks: dict[str, str] = {}
        self.codes: set[str] = {"SUCCESS"}
        #: The result codes that the header has; empty if that is not known.
        self.known_codes: set[str] = set()
        self.variables: dict[str, Variable] = {}
        self.in_loop = False
        self._blobs = blobs
        #: The sizes of the patterns written so far, by seed.
        self._patterns: dict[int, int] = {}
        self._callback_names: dict[tuple[str, str], str] = {}
        names = set(names)
        self._stems = Counter(name.rstrip("0123456789") for name in names)
        self._taken = {*_TAKEN.split(), *names}

    def add(self, *lines: str) -> None:
        self.lines.extend(lines)

    def gap(self) -> None:
        if self.lines and self.lines[-1]:
            self.add("")

    def fresh_name(self, wish: str) -> str:
        """A name like that of a parameter: `pPropSizeRet` gives `prop_size_ret`."""
        bare = re.sub(r"^(pp|ph|p|h)(?=[A-Z])", "", c_text.identifier(wish))
        stem = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", bare).lower()
        name, count = stem, 1
        while name in self._taken or (count == 1 and stem in self._stems):
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name)
        return name

    def name_for(self, reference: str) -> str:
        stem = c_text.identifier(reference).rstrip("0123456789")
        if self._stems[stem] == 1 and stem not in self._taken:
            self._taken.add(stem)
            return stem
        return reference

    def variable(self, reference: str) -> Variable:
        if reference not in self.variables:
            raise Unreplayable("it uses an object of another process")
        return self.variables[reference]

    def result(self, code: str) -> str:
        self.codes.add(code)
        return c_text.result(code)

    def content(self, form: dict[str, Any]) -> bytes:
        return data.content(form, self._blobs)

    def array(self, content: bytes, wish: str) -> str:
        """The name of an array at the end of the file."""
        if content not in self.arrays:
            self.arrays[content] = self.fresh_name(
                "spirv" if content.startswith(b"\x03\x02\x23\x07") else wish
            )
        return self.arrays[content]

    def host_memory(self, name: str, size: int, alignment: int = 64) -> None:
        self.support.add("host_memory")
        self.add(
            f"uint8_t *{name} = host_memory({c_text.number(size)}, /*alignment=*/{c_text.number(alignment)});"
        )

    def store(self, place: str, form: dict[str, Any], poisoned: bool = False, wish: str = "data") -> None:
        """Write data to `place`, a pointer to bytes. `poisoned`: that still holds its poison."""
        size = int(form["size"])
        rule = data.described(form)
        content = b"" if rule else self.content(form)
        pieces = [rule] if rule else data.pieces(content, self._patterns)
        if pieces is None:
            source = _literal(content) if size <= 8 else self.array(content, wish)
            self.add(f"memcpy({place}, {source}, {size});")
        for piece in pieces or ():
            start = f"{place} + {piece.start}" if piece.start else place
            if piece.skip:
                self.support.add("fill_pattern_from")
                part = f"/*seed=*/{piece.value}, /*first=*/{piece.skip}"
                self.add(f"fill_pattern_from({start}, {piece.size}, {part});")
            elif piece.kind == "pattern":
                self._patterns[piece.value] = max(piece.size, self._patterns.get(piece.value, 0))
                self.support.add("fill_pattern")
                self.add(f"fill_pattern({start}, {piece.size}, /*seed=*/{piece.value});")
            elif piece.kind == "bytes":
                self.add(f"memcpy({start}, {_literal(content[piece.start :][: piece.size])}, {piece.size});")
            elif not (poisoned and piece.value == data.POISON):
                self.add(f"memset({start}, 0x{piece.value:02X}, {piece.size});")
        for offset, target in form.get("addresses", ()):
            address, inside = self.variable(target["ref"]).text, int(target.get("offset", 0))
            address = f"(uint8_t *){address} + {inside}" if inside else address
            self.add(f"memcpy({place} + {int(offset)}, &(void *){{{address}}}, sizeof(void *));")

    def bytes_at(self, form: dict[str, Any], wish: str) -> str:
        """A pointer to this data."""
        if not data.described(form) and not form.get("addresses"):
            content = self.content(form)
            if len(content) in (1, 2, 4, 8):
                number = c_text.number(int.from_bytes(content, "little"))
                return f"&(uint{8 * len(content)}_t){{{number}}}"
            if data.pieces(content, self._patterns) is None:
                return self.array(content, wish)
        name = self.fresh_name(wish)
        if self.in_loop:  # whose growth is measured
            self.add(f"static _Alignas(64) uint8_t {name}[{int(form['size'])}];")
        else:
            self.host_memory(name, form["size"])
        self.store(name, form, poisoned=not self.in_loop)
        return name

    def callback(self, form: dict[str, Any]) -> str:
        """A function that only notes that it was called."""
        kind = c_text.identifier(form["callback"])
        key = kind, str(form.get("function"))
        if key not in self._callback_names:
            name = self._callback_names[key] = self.fresh_name("callback")
            parameters = _CALLBACKS.get(kind, "void *pUserData")
            body = [f"(void){unused};" for unused in re.findall(r"(\w+),", parameters)] + [
                "note_call(pUserData);"
            ]
            returned = "ur_code_location_t" if kind == "ur_code_location_callback_t" else "void"
            body += [] if returned == "void" else ['return (ur_code_location_t){"main", "repro.c", 1, 1};']
            self.callbacks[name] = "\n  ".join([f"static {returned} {name}({parameters}) {{", *body]) + "\n}"
            self.support.add("note_call")
        return self._callback_names[key]
