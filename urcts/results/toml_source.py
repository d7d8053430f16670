"""A TOML file as its user saved it, and errors that point into it."""

import difflib
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from urcts.errors import UsageError
from urcts.results import text

SIZE_LIMIT = 4 * 2**20

#: The keys and array positions that lead to a value.
KeyPath = tuple[str | int, ...]
Table = TypeVar("Table", bound=msgspec.Struct)

_STRING_OR_COMMENT = re.compile(
    "|".join([r"#[^\n]*", r'"""(?:\\.|[^\\])*?"{3,5}', r"'''.*?'{3,5}", r'"(?:\\.|[^\\"])*"', r"'[^']*'"]),
    re.DOTALL,
)
_HEADER_OR_KEY = re.compile(r"""(\[{0,2})([\w"'. \t-]+)(?:\]+$|=)""")


def nearest(word: str, valid: Iterable[str]) -> str:
    return difflib.get_close_matches(word[:100].lower(), list(valid), n=1, cutoff=0)[0]


class Source:
    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        self.encoding = json.detect_encoding(data)
        if len(data) > SIZE_LIMIT:
            raise UsageError(f"{path}: larger than the limit of {SIZE_LIMIT // 2**20} MiB")
        try:
            self.text = data.decode(self.encoding)
        except UnicodeError as error:
            number = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise UsageError(f"{path}:{number}: neither UTF-8 nor UTF-16; save it as UTF-8") from None

    @classmethod
    def read(cls, path: Path) -> "Source":
        try:
            with path.open("rb") as stream:
                return cls(path, stream.read(SIZE_LIMIT + 1))
        except OSError as error:
            raise UsageError(f"{path}: cannot read it: {error.strerror}") from None

    def parse(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except (ValueError, RecursionError) as error:
            lines = self.text.split("\n")
            found = re.search(r"at line (\d+)", str(error))
            number = int(found[1]) if found else len(lines)
            # Spelling the line in ASCII exposes a pasted no-break space or curly quote.
            culprit = lines[number - 1].rstrip("\r")[:100]
            message = f"not valid TOML: {text.line(str(error), 300)}: {culprit!a}"
            raise UsageError(f"{self.path}:{number}: {message}") from None

    def error(self, place: KeyPath, message: str) -> UsageError:
        return UsageError(f"{self.path}:{self._line(place)}: {text.line(message, 400)}")

    def check_keys(self, place: KeyPath, table: dict[str, Any], valid: Iterable[str]) -> None:
        for key in table:
            if key not in valid:
                raise self.error((*place, key), f"unknown key {key!r}; did you mean {nearest(key, valid)!r}?")

    def convert(self, place: KeyPath, table: object, shape: type[Table]) -> Table:
        """Check a table against the fields of `shape`, naming the key that is wrong."""
        if not isinstance(table, dict):
            raise self.error(place, f"{'.'.join(map(str, place))} must be a table")
        fields = {field.name: field for field in msgspec.structs.fields(shape)}
        self.check_keys(place, table, fields)
        values = {}
        for name, field in fields.items():
            if name in table:
                values[name] = self._convert_value((*place, name), table[name], field.type)
            elif field.required:
                raise self.error(place, f"this table lacks the key {name!r}")
        return shape(**values)

    def _convert_value(self, place: KeyPath, value: object, annotation: Any) -> Any:
        wanted = msgspec.inspect.type_info(annotation)
        if isinstance(wanted, msgspec.inspect.ListType):
            value = [value] if isinstance(value, str) else value
            wanted = wanted.item_type
        if isinstance(wanted, msgspec.inspect.StructType):
            return [
                self.convert(place, item, wanted.cls)
                for item in (value if isinstance(value, list) else [value])
            ]
        try:
            return msgspec.convert(value, annotation)
        except msgspec.ValidationError as error:
            message = f"{place[-1]}: {error}"
        if isinstance(wanted, msgspec.inspect.LiteralType):
            valid = [str(choice) for choice in wanted.values]
            for item in value if isinstance(value, list) else [value]:
                if item not in valid:
                    message = f"{place[-1]} cannot be {item!r}; did you mean {nearest(str(item), valid)!r}?"
        raise self.error(place, message)

    def bare_lines(self) -> list[str]:
        """The lines with comments dropped and multi-line strings emptied, so neither passes for a key."""
        return _STRING_OR_COMMENT.sub(_emptied, self.text).split("\n")

    def places(self) -> Iterator[tuple[int, KeyPath, bool]]:
        """Each header and key: its line from 0, its place, and whether it is a header.

        Neither tomllib nor tomlkit keeps positions.
        """
        table: KeyPath = ()
        seen: dict[KeyPath, int] = {}
        for number, content in enumerate(self.bare_lines()):
            found = _HEADER_OR_KEY.match(content.strip()[:300])
            if not found or bool(found[1]) == found[0].endswith("="):
                continue
            names: KeyPath = tuple(name.strip(" \t\"'") for name in found[2].split("."))
            if found[1] == "[[":
                seen[names] = seen.get(names, -1) + 1
                table = (*names, seen[names])
            elif found[1]:
                table = names
            yield number, table if found[1] else table + names, bool(found[1])

    def _line(self, place: KeyPath) -> int:
        """The line of the key, or of the closest table around it."""
        best, depth = 0, 0
        for number, here, _ in self.places():
            shared = min(len(here), len(place))
            if shared > depth and here[:shared] == place[:shared]:
                best, depth = number, shared
        return best + 1


def _emptied(found: re.Match[str]) -> str:
    if found[0].startswith("#"):
        return ""
    return '""\n' * found[0].count("\n") + '""' if "\n" in found[0] else found[0]
