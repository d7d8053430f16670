"""Keeps text from devices, logs and users plain text in every output."""

import json
import re
import shlex

# Controls, line and paragraph separators, bidirectional overrides, and what XML or UTF-8 cannot hold.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# Markup, an underscore that is not inside a word, what starts a link or an emoji, and what starts a list.
_MARKDOWN = re.compile(
    r"[\\`*\[\]<>#|~&$@]|(?<![^\W_])_|_(?![^\W_])|:(?=[\w/+-])|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )"
)


def printable(text: str) -> str:
    """Spell out control characters, except tabs and newlines. Also makes text legal in XML."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def line(text: str, limit: int | None = None) -> str:
    """One printable line, cut to `limit` characters, so that it cannot forge other lines."""
    flat = printable(text).replace("\n", "\\n").replace("\t", " ")
    if limit is not None and len(flat) > limit:
        return flat[: limit - 3] + "..."
    return flat


def markdown(text: str, limit: int | None = None) -> str:
    """One line that Markdown shows as it is, also inside a table."""
    return _MARKDOWN.sub(r"\\\g<0>", line(text, limit).strip())


def markdown_code(text: str) -> str:
    """A code span. Not for a table cell, which a `|` would end."""
    flat = line(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", flat)), default=0))
    return f"{fence} {flat} {fence}"


def markdown_table(header: list[str], rows: list[list[str]]) -> list[str]:
    """The lines of a table of plain text."""
    head, *body = ["| " + " | ".join(map(markdown, row)) + " |" for row in [header, *rows]]
    return [head, "|" + "---|" * len(header), *body]


def toml_string(text: str) -> str:
    """A TOML 1.0 string that reads back as `text`, on one printable line."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def shell(word: str) -> str:
    """One printable word of a POSIX shell command."""
    return shlex.quote(line(word))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")
