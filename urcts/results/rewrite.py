"""Edits the deviations in the text of `adapters.toml`. Whatever is not edited stays byte for byte."""

from typing import Any

import msgspec
import tomlkit
from msgspec.structs import asdict
from tomlkit.items import Array

from urcts.errors import UsageError
from urcts.results.expectations import Deviation, Expectations, parse
from urcts.results.text import toml_string
from urcts.results.toml_source import Source

_HEADER = "[[deviation]]\n"
_WIDTH = 100
_FIRST_KEYS = ("id", "adapters", "kind", "title", "spec", "reason", "link", "cases", "symptoms", "status")


def rewritten(source: Source, wanted: list[Deviation], earlier: Expectations | None = None) -> Source:
    """The file with these deviations. Those that are not in it yet go where their ids sort.

    Of the `earlier` files it may need the adapters' tables.
    """
    tables = Expectations(earlier.adapters if earlier else {})
    present = parse(source, tables).deviations
    by_id = {entry.id: entry for entry in wanted}
    newline = "\r\n" if "\r\n" in source.text else "\n"
    lines = [content + "\n" for content in source.text.split("\n")]
    lines[-1] = lines[-1].removesuffix("\n")
    spans = _spans(source)
    if len(spans) != len(present):
        raise UsageError(f"{source.path}: only deviations written as [[deviation]] tables can be rewritten")
    new = _by_predecessor(present, wanted)
    first = next((entry for entry in present if entry.id in by_id), None)

    # tomlkit gives a comment above a table to the table before it, so it sees one entry at a time.
    for entry, (start, end) in reversed(list(zip(present, spans, strict=True))):
        if entry.id not in by_id:
            _remove(lines, start, end)
            continue
        if by_id[entry.id] != entry:
            body = "".join(lines[start + 1 : end]).replace("\r\n", "\n")
            lines[start + 1 : end] = [_edited(body, entry, by_id[entry.id]).replace("\n", newline)]
            end = start + 2
        if entry.id in new:
            _insert(lines, _bottom(lines, end), new[entry.id], newline)
        if entry is first and None in new:
            _insert(lines, _top(lines, start), new[None], newline)
    if not first and new:
        _insert(lines, len(lines), new[None], newline)

    try:
        result = Source(source.path, "".join(lines).encode(source.encoding))
        if {entry.id: entry for entry in parse(result, tables).deviations} == by_id:
            return result
        reason = "it would not read back as intended"
    except UsageError as error:
        reason = str(error)
    raise UsageError(f"{source.path} is unchanged, as it cannot be rewritten: {reason}")


def _by_predecessor(present: list[Deviation], wanted: list[Deviation]) -> dict[str | None, list[Deviation]]:
    """The new entries, by the id of the old one that sorts just before them, wherever the file has that."""
    old = {entry.id for entry in present}
    new: dict[str | None, list[Deviation]] = {}
    predecessor = None
    for entry in sorted(wanted, key=lambda entry: entry.id):
        if entry.id in old:
            predecessor = entry.id
        else:
            new.setdefault(predecessor, []).append(entry)
    return new


def _spans(source: Source) -> list[tuple[int, int]]:
    """For each entry, the line of its header and the line after its last value."""
    bare = source.bare_lines()
    headers = [(number, place) for number, place, is_header in source.places() if is_header]
    spans = []
    for position, (start, place) in enumerate(headers):
        end = headers[position + 1][0] if position + 1 < len(headers) else len(bare)
        while not bare[end - 1].strip():
            end -= 1
        if place[0] == "deviation":
            spans.append((start, end))
    return spans


def _is_comment(content: str) -> bool:
    return content.lstrip().startswith("#")


def _top(lines: list[str], start: int) -> int:
    """The first line of an entry, with the comment that touches it from above."""
    while start and _is_comment(lines[start - 1]):
        start -= 1
    return start


def _bottom(lines: list[str], end: int) -> int:
    """The line after an entry, with the comment that touches it from below and no table after it."""
    after = end
    while after < len(lines) and _is_comment(lines[after]):
        after += 1
    return end if after < len(lines) and lines[after].strip() else after


def _insert(lines: list[str], position: int, entries: list[Deviation], newline: str) -> None:
    """Set apart from their neighbours by blank lines."""
    before, text = "".join(lines[:position]), "\n".join(map(_written, entries))
    if not before.endswith(("\n\n", "\n\r\n")):
        text = ("\n" if before.endswith("\n") else "\n\n") + text
    if position < len(lines) and lines[position].strip():
        text += "\n"
    lines.insert(position, text.replace("\n", newline))


def _remove(lines: list[str], start: int, end: int) -> None:
    """Remove an entry with the comment that touches it from above, and the blank line before that."""
    top = _top(lines, start)
    if top and not lines[top - 1].strip():
        followed_closely = end < len(lines) and lines[end].strip()
        start = top if followed_closely else top - 1
    del lines[start:end]


def _edited(body: str, old: Deviation, new: Deviation) -> str:
    table = tomlkit.parse(body if body.endswith("\n") else body + "\n")
    for key, value in asdict(new).items():
        if value == getattr(old, key):
            continue
        current = table.get(key)
        if (
            key not in ("not_on", "when")
            and isinstance(current, Array)
            and [item for item in current if item in value] == value
        ):
            # Deleting in place keeps the comments beside the other items.
            for position in reversed(range(len(current))):
                if current[position] not in value:
                    del current[position]
        else:
            table[key] = tomlkit.value(_toml(value))
    return tomlkit.dumps(table)


def _written(entry: Deviation) -> str:
    """Defaults are left out, but `spec` and `reason` stand empty, for whoever triages the entry."""
    values = {**dict.fromkeys(_FIRST_KEYS), **asdict(entry)}
    shown = {key: value for key, value in values.items() if value or key in ("spec", "reason")}
    if entry.status == ["failed"]:
        del shown["status"]
    return _HEADER + "".join(f"{key} = {_toml(value)}\n" for key, value in shown.items())


def _toml(value: Any) -> str:
    """tomlkit would write escapes of TOML 1.1, which tomllib does not read."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return toml_string(value)
    if isinstance(value, int | float):
        return str(int(value) if value == int(value) else value)
    if not isinstance(value, list):
        return (
            "{ "
            + ", ".join(
                f"{tomlkit.key(key).as_string()} = {_toml(each)}"
                for key, each in msgspec.to_builtins(value).items()
            )
            + " }"
        )
    items = [_toml(item) for item in value]
    if len(items) == 1 or sum(map(len, items)) < _WIDTH:
        return f"[{', '.join(items)}]"
    return "[\n" + "".join(f"    {item},\n" for item in items) + "]"
