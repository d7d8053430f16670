"""The core score and verdict of each device as an SVG badge, one row a device."""

from collections.abc import Iterable
from html import escape

from urcts.report.scores import Scored, percent, ranked
from urcts.results.score import Standing

_ROW = 20
_GAP = 3
_PADDING = 6
#: Of a character of the fixed-width font. `textLength` holds any other font to it.
_ADVANCE = 6.6
_GREEN, _AMBER, _GREY, _DARK = "#1a7f37", "#9a6700", "#6e7781", "#3d444d"


def _message(standing: Standing) -> tuple[str, str]:
    """Its words and colour. Only hardware in a whole run gets a colour."""
    core = standing.core
    words = f"{'no score' if core.score.percent is None else percent(core.score)}, {core.verdict}"
    if standing.emulated or standing.unscored or core.verdict == "undecided":
        return words, _GREY
    return words, _GREEN if core.verdict == "conforms" else _AMBER


def _width(text: str) -> int:
    return round(len(text) * _ADVANCE) + 2 * _PADDING


def _box(text: str, colour: str, x: int, y: int, width: int) -> str:
    return (
        f'<rect x="{x}" y="{y}" width="{width}" height="{_ROW}" fill="{colour}"/>'
        f'<text x="{x + _PADDING}" y="{y + 14}" textLength="{_width(text) - 2 * _PADDING}">'
        f"{escape(text)}</text>"
    )


def render(devices: Iterable[Scored]) -> str:
    rows = [(f"UR {each.name}", *_message(each.standing)) for each in ranked(devices)]
    rows = rows or [("UR", "no device", _GREY)]
    left, right = (max(_width(row[side]) for row in rows) for side in (0, 1))
    boxes = [
        _box(label, _DARK, 0, at * (_ROW + _GAP), left) + _box(words, colour, left, at * (_ROW + _GAP), right)
        for at, (label, words, colour) in enumerate(rows)
    ]
    title = escape("; ".join(f"{label}: {words}" for label, words, _ in rows))
    size = f'width="{left + right}" height="{len(rows) * (_ROW + _GAP) - _GAP}"'
    font = 'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="11" fill="#fff"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" class="urcts-badge" role="img" {size} {font}>'
    return "\n".join([head, f"<title>{title}</title>", *boxes, "</svg>\n"])
