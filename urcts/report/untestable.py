"""Reasons why a statement cannot be tested; docs/spec-change.md describes the files."""

import tomllib
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

import msgspec

from urcts.errors import UsageError
from urcts.paths import SUITE
from urcts.spec.model import words

FOLDER = SUITE / "conformance" / "untestable"

_Text = Annotated[str, msgspec.Meta(pattern=r"\w")]


class Untestable(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    says: _Text
    reason: _Text
    functions: tuple[str, ...] = ("*",)

    def applies_to(self, function: str) -> bool:
        return any(fnmatchcase(function, pattern) for pattern in self.functions)


class _File(msgspec.Struct, forbid_unknown_fields=True):
    untestable: list[Untestable] = []


class Reasons:
    """The reasons on file, looked up by statement."""

    def __init__(self, entries: list[Untestable]) -> None:
        self.entries = entries
        self._fragments = [(words(entry.says), entry) for entry in entries]
        # A report asks about each statement once per column.
        self._found: dict[tuple[str, str], list[Untestable]] = {}

    def matching(self, function: str, text: str) -> list[Untestable]:
        if (function, text) not in self._found:
            said = words(text)
            self._found[function, text] = [
                entry
                for fragment, entry in self._fragments
                if fragment in said and entry.applies_to(function)
            ]
        return self._found[function, text]


def load(folder: Path = FOLDER) -> Reasons:
    entries = []
    for path in sorted(folder.glob("*.toml")):
        try:
            entries += msgspec.convert(tomllib.loads(path.read_text("utf-8")), _File).untestable
        except (tomllib.TOMLDecodeError, UnicodeDecodeError, msgspec.ValidationError) as error:
            raise UsageError(f"{path}: {error}") from error
    return Reasons(entries)
