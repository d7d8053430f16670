"""Reads the documentation comments of the header."""

import re
from dataclasses import dataclass, field

from urcts.spec.model import Condition

_TAG = re.compile(r"\[((?:[^\[\]]|\[[^\]]*\])*)\]")
_CODE = re.compile(r"::UR_RESULT_(?:ERROR_)?(\w+)\s*(?:-\s*)?(.*)")
_EXPRESSION = re.compile(r"`([^`]+)`\.?")


def tags(doc: str) -> list[str]:
    """The bracketed tags that a comment starts with."""
    found = []
    position = 0
    while match := _TAG.match(doc, position):
        found.append(match[1])
        position = match.end()
    return found


@dataclass
class FunctionComment:
    brief: str = ""
    details: list[str] = field(default_factory=list)
    codes: list[str] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)


def _items(lines: list[str]) -> list[tuple[str, str, str]]:
    """Undo line wrapping: (section, bullet, text) for each paragraph and list item."""
    items: list[tuple[str, str, str]] = []
    section = ""
    continues = False
    for line in lines:
        text = line.strip()
        if heading := re.match(r"@(\w+)\s*(.*)", text):
            section, text = heading[1], heading[2]
            continues = False
        if not text:
            continues = False
            continue
        # A wrapped expression may begin with an operator that looks like a bullet.
        inside_quote = continues and items[-1][2].count("`") % 2 == 1 and not items[-1][2].endswith(".")
        if text[:2] in ("- ", "+ ") and not (inside_quote and not re.match(r"- ::|\+ [`A-Z]", text)):
            items.append((section, text[0], text[2:].strip()))
        elif continues:
            items[-1] = (*items[-1][:2], f"{items[-1][2]} {text}")
        else:
            items.append((section, "", text))
        continues = True
    return items


def read_function_comment(name: str, lines: list[str]) -> FunctionComment:
    comment = FunctionComment()
    for section, bullet, text in _items(lines):
        if section == "brief":
            comment.brief = f"{comment.brief} {text}".strip()
        elif section == "details":
            comment.details.append(text)
        elif section == "remarks":
            continue  # analogues in other APIs, which promise nothing
        elif section == "returns" and bullet == "-" and (code := _CODE.fullmatch(text)):
            comment.codes.append(code[1])
            if code[2]:
                comment.conditions.append(Condition(name, code[1], code[2].strip('"'), None))
        elif section == "returns" and bullet == "+" and comment.codes:
            quoted = _EXPRESSION.fullmatch(text)
            expression = quoted[1].replace("::", "") if quoted else None
            condition = Condition(name, comment.codes[-1], text, expression)
            if condition not in comment.conditions:
                comment.conditions.append(condition)
        else:
            comment.unread.append(text)
    return comment
