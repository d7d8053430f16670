"""Splits the header into declarations and pairs each with its comments."""

import hashlib
import re
from collections.abc import Iterator

from urcts.errors import NoRuntimeError
from urcts.spec.comments import read_function_comment, tags
from urcts.spec.model import Enum, Enumerator, Function, Parameter, Spec, Struct

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.S)
_PREPROCESSOR = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.M)
_DEFINE = re.compile(r'^#define (UR_\w+)[ \t\\\n]+(0x[0-9a-fA-F]+|\d+|"[^"\n]*")[ \t]*$', re.M)
_NOISE = re.compile(r"\[\[deprecated[^\]]*\]\]|\bUR_(?:APIEXPORT|DLLEXPORT|APICALL)\b")
_MARK = re.compile(r"@(\d+)@")
_DECLARATION = re.compile(r"(?:[^;{}]|\{[^{}]*\})*;")
_COMPOUND = re.compile(r"typedef (enum|struct|union)\s+(\w+)\s*\{(.*)\}\s*\w+;", re.S)
_FUNCTION = re.compile(r"ur_result_t\s+(ur\w+)\s*\((.*)\)\s*;", re.S)
_VARIABLE = re.compile(r"(.*?)(\w+)\s*(\[\w*\])?", re.S)

#: Arrays whose comments carry no `[range]` tag, with the parameters that may count them.
_UNTAGGED_COUNTS = {
    "pSyncPointWaitList": "numSyncPointsInWaitList",
    "phEventWaitList": "numEventsInWaitList",
    "pBinaries": "NumBinaries",
    "pMetadatas": "count",
    "pProperties": "PropCount",
    "phDevices": "numDevices",
    "pSpecConstants": "count",
    "phSubDevices": "NumDevices",
}


class _Reader:
    def __init__(self, text: str) -> None:
        self.comments: list[str] = []
        version = re.search(r"@version v([\d.]+)", text)
        self.spec = Spec(hashlib.sha256(text.encode()).hexdigest(), version[1] if version else "")
        for name, value in _DEFINE.findall(text):
            self.spec.constants[name] = value.strip('"') if value[0] == '"' else int(value, 0)
        # Comments become numbered marks, so that the C around them can be split on its punctuation.
        code = _PREPROCESSOR.sub("", _COMMENT.sub(self._mark, text))
        code = _NOISE.sub("", code.replace('extern "C" {', ""))
        code = re.sub(r"UR_BIT\(\s*(\d+)\s*\)", lambda m: str(1 << int(m[1])), code)
        self.code = re.sub(
            r"UR_MAKE_VERSION\(\s*(\d+),\s*(\d+)\s*\)", lambda m: str(int(m[1]) << 16 | int(m[2])), code
        )

    def _mark(self, comment: re.Match[str]) -> str:
        if not comment[0].startswith("///") or comment[0].rstrip().endswith(("@cond", "@endcond")):
            return ""
        self.comments.append(comment[0][3:])
        return f"@{len(self.comments) - 1}@"

    def _lines(self, code: str) -> list[str]:
        return [self.comments[int(number)] for number in _MARK.findall(code)]

    def _members(self, body: str, separator: str) -> Iterator[tuple[str, str]]:
        """(declaration, comment) pairs. A `///<` comment describes the member before it."""
        members: list[tuple[str, list[str]]] = []
        for piece in body.split(separator):
            declaration = " ".join(_MARK.sub("", piece).split())
            start = re.match(r"(?:\s|@\d+@)*", piece)
            assert start
            before, after = self._lines(start[0]), self._lines(piece[start.end() :])
            if members:
                members[-1][1].extend(line for line in before if line.startswith("<"))
            if declaration:
                members.append((declaration, [line for line in before if not line.startswith("<")] + after))
        for declaration, lines in members:
            yield declaration, " ".join(" ".join(line.removeprefix("<") for line in lines).split())

    def _parameters(self, body: str, separator: str) -> list[Parameter]:
        parameters = []
        for declaration, doc in self._members(body, separator):
            variable = _VARIABLE.fullmatch(declaration)
            if declaration == "void" or not variable:
                continue
            ctype = variable[1].strip()
            found = tags(doc)
            count = re.search(r"\[range\(0,\s*(\w+)\)\]", doc)
            parameters.append(
                Parameter(
                    name=variable[2],
                    ctype=ctype + (variable[3] or ""),
                    base=" ".join(re.sub(r"\bconst\b|\*", " ", ctype).split()),
                    depth=ctype.count("*"),
                    doc=doc,
                    tags=frozenset(word for tag in found for word in tag.partition("(")[0].split(",")),
                    count=count[1] if count else None,
                )
            )
        names = {parameter.name for parameter in parameters}
        for parameter in parameters:
            if not parameter.count and _UNTAGGED_COUNTS.get(parameter.name) in names:
                parameter.count = _UNTAGGED_COUNTS[parameter.name]
        return parameters

    def _enum(self, name: str, body: str) -> Enum:
        found = [(declaration.split("="), doc) for declaration, doc in self._members(body, ",")]
        names = [parts[0].strip() for parts, _ in found]
        sentinel = next((n for n in names if n.endswith("_FORCE_UINT32")), None)
        prefix = sentinel.removesuffix("FORCE_UINT32") if sentinel else names[0].rpartition("_")[0] + "_"
        members = {}
        value = -1
        for full, (parts, doc) in zip(names, found, strict=True):
            value = int(parts[1], 0) if len(parts) > 1 else value + 1
            if full == sentinel:
                continue
            labels = tags(doc)
            typed = labels and name.endswith("_info_t") and labels[0] != "deprecated-value"
            ctype = re.sub(r"\s*\*", " *", labels[0].replace("::", "")) if typed else None
            short = full.removeprefix(prefix)
            if name == "ur_result_t":
                short = short.removeprefix("ERROR_")
            members[short] = Enumerator(
                full, short, value, doc, ctype, "optional-query" in labels, "deprecated-value" in labels
            )
        return Enum(name, members)

    def _function(self, name: str, body: str, lines: list[str]) -> Function:
        rules = [index for index, line in enumerate(lines) if line.startswith("////")]
        comment = read_function_comment(name, lines[rules[-1] + 1 :] if rules else lines)
        parameters = self._parameters(body, ",")
        return Function(
            name,
            comment.brief,
            comment.details,
            parameters,
            comment.codes,
            comment.conditions,
            comment.unread,
        )

    def _declare(self, code: str, lines: list[str]) -> bool:
        """Add one declaration to the spec; true if the binding needs it."""
        spec = self.spec
        plain = " ".join(_MARK.sub("", code).split())
        if compound := _COMPOUND.fullmatch(code):
            kind, name, body = compound.groups()
            if name.endswith("_params_t"):
                return False  # argument packs for tracing, which no entry point takes
            if kind == "enum":
                spec.enums[name] = self._enum(name, body)
            else:
                members = self._parameters(body, ";")
                docs = " ".join(member.doc for member in members if member.name == "stype")
                stype = re.search(r"UR_STRUCTURE_TYPE_\w+", docs)
                spec.structs[name] = Struct(name, kind == "union", members, stype[0] if stype else None)
        elif function := _FUNCTION.fullmatch(code):
            if function[1] in spec.functions:
                return False
            spec.functions[function[1]] = self._function(function[1], function[2], lines)
        elif handle := re.fullmatch(r"typedef struct \w+ ?\* ?(\w+);", plain):
            spec.handles.add(handle[1])
        elif callback := re.match(r"typedef \w+ ?\( ?\* ?(\w+)\)", plain):
            spec.callbacks.add(callback[1])
        elif alias := re.fullmatch(r"typedef (.*?) ?(\w+);", plain):
            spec.aliases[alias[2]] = alias[1]
        return True

    def read(self) -> Spec:
        declarations = []
        position = 0
        while match := _DECLARATION.match(self.code, position):
            position = match.end()
            start = re.match(r"(?:\s|@\d+@)*", match[0])
            assert start
            code = match[0][start.end() :]
            if self._declare(code, self._lines(start[0])):
                declarations.append(" ".join(_MARK.sub("", code).split()))
        self.spec.declarations = "\n".join(declarations)
        if not any("[optional-query]" in comment for comment in self.comments):
            # Until the spec marked the optional queries, an adapter could refuse any.
            for enum in self.spec.enums.values():
                for member in enum.members.values():
                    member.optional = member.type is not None
        return self.spec


def parse(text: str, source: str = "the header") -> Spec:
    """Read the text of a `ur_api.h` of any release."""
    try:
        spec = _Reader(text.replace("\r\n", "\n")).read()
    except (ValueError, IndexError) as error:
        raise NoRuntimeError(f"{source} cannot be read as ur_api.h: {error}") from error
    if "urAdapterGet" not in spec.functions or "ur_result_t" not in spec.enums:
        raise NoRuntimeError(f"{source} is not a ur_api.h: it does not declare urAdapterGet")
    return spec
