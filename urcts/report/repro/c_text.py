"""Spells things in C, so that no text of a results file ever becomes code."""

import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any

from urcts.results.text import line

WIDTH = 110
_ESCAPES = {ord('"'): '\\"', ord("\\"): "\\\\", ord("\n"): "\\n", ord("\t"): "\\t"}
_LIMITS = {2**64 - 1: "UINT64_MAX", 2**32 - 1: "UINT32_MAX", -(2**63): "INT64_MIN"}


class Unreplayable(Exception):
    """Why no C program can show a failure, as a clause that follows "because"."""


def _matching(pattern: str, text: Any) -> str:
    if not isinstance(text, str) or not re.fullmatch(pattern, text, re.ASCII):
        raise Unreplayable(f"the trace is damaged: {line(repr(text), 60)} is no name in C")
    return text


def identifier(text: Any) -> str:
    return _matching(r"[A-Za-z_]\w*", text)


def function(text: Any) -> str:
    return _matching(r"ur[A-Z]\w*", text)


def ctype(text: Any) -> str:
    return _matching(r"[A-Za-z_][\w *]*", text)


def enumerators(text: Any) -> str:
    return _matching(r"UR_\w+( \| UR_\w+)*", text)


def result(code: str) -> str:
    if undeclared := re.fullmatch(r"the undeclared code (-?[0-9]+)", code):
        return f"(ur_result_t){undeclared[1]}"
    return "UR_RESULT_SUCCESS" if code == "SUCCESS" else f"UR_RESULT_ERROR_{identifier(code)}"


def number(value: Any) -> str:
    if isinstance(value, float):
        return (
            repr(value)
            if math.isfinite(value)
            else f"({'0' if math.isnan(value) else int(math.copysign(1, value))}.0 / 0.0)"
        )
    if not isinstance(value, int):
        raise Unreplayable(f"the trace is damaged: {line(repr(value), 60)} is no number")
    return _LIMITS.get(value) or (f"{value:#x}" if value >= 1 << 24 else str(int(value)))


def declaration(kind: str, name: str) -> str:
    return f"{kind}{name}" if kind.endswith("*") else f"{kind} {name}"


def string(text: str | bytes) -> str:
    """A literal in ASCII. Octal escapes end after three digits, and no `??` can start a trigraph."""
    data = text.encode(errors="backslashreplace") if isinstance(text, str) else text
    spelt = "".join(
        _ESCAPES.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}") for byte in data
    )
    return '"' + re.sub(r"(?<=\?)\?", r"\\?", spelt) + '"'


def comment(text: str, hanging: str = "", wraps: bool = True) -> list[str]:
    """Lines of `//`, none of which a backslash or a trigraph joins to the next."""
    plain = re.sub(r"\?(?=\?)", "? ", line(text, 2000))
    width = WIDTH - 6 if wraps else len(plain) + 1
    lines = textwrap.wrap(
        plain, width, subsequent_indent=hanging, break_on_hyphens=False, break_long_words=False
    )
    return [f"// {each}." if each.rstrip().endswith("\\") else f"// {each}" for each in lines] or ["//"]


def wrapped(opening: str, items: Sequence[str], closing: str, separator: str = ",") -> list[str]:
    """A list that fills its lines."""
    indent = " " * (len(opening) if len(opening) <= 44 else 4)
    words = [item + separator for item in items[:-1]] + [(items[-1] if items else "") + closing]
    lines, fresh = [opening], True
    for word in words:
        if len(lines[-1]) + len(word) + 3 > WIDTH and not (fresh and len(indent) == len(opening)):
            lines.append(indent + word)
        else:
            lines[-1] += word if fresh else f" {word}"
        fresh = False
    return lines
