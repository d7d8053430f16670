"""The bytes of a trace, in the shortest C that gives them."""

import base64
import re
import zlib
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from urcts.report.repro import c_text
from urcts.report.repro.c_text import Unreplayable

POISON = 0xA5
_LARGEST_BLOB = 1 << 20
_SHORTEST_PIECE = 8
_RUN = re.compile(rb"(.)\1{%d,}" % (_SHORTEST_PIECE - 1), re.DOTALL)
#: A few bytes between two guards.
_WORD = re.compile(rb"(.{1,8}?)\xA5{16}", re.DOTALL)
_MOST_PIECES = 6
_MOST_PATTERNS = 8
_LONGEST_PATTERN = 1 << 15
_BYTES_A_LINE = 16


class Piece(NamedTuple):
    #: `fill`, `pattern` or `bytes`
    kind: str
    start: int
    size: int
    #: The byte, or the seed.
    value: int
    #: How many bytes of the pattern come before this part of it.
    skip: int = 0


def _pattern_byte(seed: int, index: int) -> int:
    return ((index + 1) * 2654435761 + (index // 251 + 1) * seed * 40503 * 65599) % 2**32 >> 24


_SEEDS = {bytes(_pattern_byte(seed, i) for i in range(_SHORTEST_PIECE)): seed for seed in range(255, -1, -1)}


def described(form: dict[str, Any]) -> Piece | None:
    """Data that the trace gives by a rule, without its bytes."""
    kind = next((kind for kind in ("pattern", "fill") if kind in form), None)
    return Piece(kind, 0, int(form["size"]), int(form[kind])) if kind else None


def content(form: dict[str, Any], blobs: dict[str, str]) -> bytes:
    """With zeros in place of addresses."""
    if form["blob"] is None:
        raise Unreplayable(f"the trace does not keep data of {form['size']:,} bytes")
    if form.get("addresses") is True:
        raise Unreplayable("the test's data holds addresses")
    if form["blob"] not in blobs:
        raise Unreplayable("the results lack data that the trace refers to")
    data = bytearray(zlib.decompressobj().decompress(base64.b64decode(blobs[form["blob"]]), _LARGEST_BLOB))
    if len(data) != form["size"]:
        raise Unreplayable("the trace is damaged: its data has another size")
    for offset, _ in form.get("addresses", ()):
        data[offset : offset + 8] = bytes(8)
    return bytes(data)


@lru_cache(maxsize=16)
def _pattern(seed: int, size: int) -> bytes:
    return bytes(_pattern_byte(seed, index) for index in range(size))


def _longest_part(data: bytes, start: int, patterns: dict[int, int]) -> Piece | None:
    """The longest part of one of these patterns that the data has at `start`."""
    head, parts = data[start : start + _SHORTEST_PIECE], []
    for seed, extent in list(patterns.items())[-_MOST_PATTERNS:]:
        whole = _pattern(seed, min(extent, _LONGEST_PATTERN))
        # What a copy leaves untouched is still in its own place.
        for skip in [start, *(found.start() for found in re.finditer(re.escape(head), whole))]:
            pairs = zip(memoryview(data)[start:], memoryview(whole)[skip:], strict=False)
            size = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
            parts += [Piece("pattern", start, size, seed, skip)] if size >= _SHORTEST_PIECE else []
    return max(parts, key=lambda part: part.size, default=None)


def pieces(data: bytes, patterns: dict[int, int]) -> list[Piece] | None:
    """As a few runs of one byte and patterns, if that is what it is.

    `patterns` are the sizes, by seed, of those that the program has written, and may have copied parts of.
    """
    found: list[Piece] = []
    start = 0
    while start < len(data):
        if len(found) == _MOST_PIECES:
            return None
        if run := _RUN.match(data, start):
            found.append(Piece("fill", start, len(run[0]), data[start]))
        elif len(set(data[start:])) == 1:
            found.append(Piece("fill", start, len(data) - start, data[start]))
        elif part := _longest_part(data, start, patterns):
            found.append(part)
        elif (seed := _SEEDS.get(data[start : start + _SHORTEST_PIECE])) is not None:
            rest = range(len(data) - start)
            size = next((i for i in rest if data[start + i] != _pattern_byte(seed, i)), len(rest))
            found.append(Piece("pattern", start, size, seed))
        elif start and (word := _WORD.match(data, start)):
            found.append(Piece("bytes", start, len(word[1]), 0))
        else:
            return None
        start += found[-1].size
    return found


def _rows(data: bytes) -> Iterator[str]:
    start = 0
    while start < len(data):
        run = _RUN.match(data, start)
        if run and len(run[0]) > 2 * _BYTES_A_LINE:
            yield f"[{start} ... {run.end() - 1}] = 0x{data[start]:02X},"
            start = run.end()
        else:
            yield " ".join(f"0x{byte:02X}," for byte in data[start : start + _BYTES_A_LINE])
            start += _BYTES_A_LINE


def definition(name: str, data: bytes) -> str:
    """An array, which shows text such as PTX as text."""
    head = f"static _Alignas(16) uint8_t {name}[{max(len(data), 1)}] ="
    if len(data) > 64 and re.fullmatch(rb"[\t\n -~]+\0", data):
        return "\n    ".join([head, *map(c_text.string, data[:-1].splitlines(keepends=True))]) + ";"
    return "\n    ".join([f"{head} {{", *(_rows(data) if data else ["0"])]) + "\n};"
