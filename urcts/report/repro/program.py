"""The text of `repro.c`."""

from urcts.report.repro import c_text, data, kernels, library
from urcts.report.repro.body import Body
from urcts.report.repro.origin import Origin
from urcts.report.repro.replay import Replay
from urcts.report.repro.scope import Scope
from urcts.results.acceptance import UNSTEADY

_HEADERS = ("signal", "stdarg", "stdbool", "stdint", "stdio", "stdlib", "string", "time")
_SYSTEM_HEADERS = """\
#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#define NOGDI
#include <windows.h>
#else
#include <unistd.h>
#endif"""
_MOST_STATEMENTS = 3


def _introduction(origin: Origin, replay: Replay) -> list[str]:
    case, lines = origin.case, c_text.comment(replay.failure.symptom)
    lines.append("//")
    for label, text in origin.facts():
        lines += c_text.comment(f"{label + ':':9}{text}", hanging=" " * 9, wraps=label != "Case")
    for statement in origin.statements(replay.failure)[:_MOST_STATEMENTS]:
        lines += c_text.comment(f"Spec:    {statement}", hanging=" " * 9)
    if case.stability in UNSTEADY:
        lines += ["//", *c_text.comment(origin.unsteadiness())]
    return [
        *lines,
        "//",
        f"// `{origin.command}` compiles and runs this. It exits 1 while the bug is there, 0 once it is",
        "// fixed, and 125 if anything else goes wrong. Start at main(): the rest is support.",
    ]


def _name_of(scope: Scope) -> str:
    codes = sorted(c_text.result(code) for code in scope.codes if code.isidentifier())
    return "\n".join(
        [
            "static const char *name_of(ur_result_t code) {",
            *(f'  if (code == {code})\n    return "{code}";' for code in codes),
            "  static char number[32];",
            '  snprintf(number, sizeof number, "the ur_result_t %d", (int)code);',
            "  return number;",
            "}",
        ]
    )


def c_program(origin: Origin, replay: Replay) -> str:
    body = Body(origin.case, replay, origin.results.blobs, origin.lists_adapters)
    scope = body.scope
    scope.known_codes = origin.codes
    body.write()
    statements = ["watch_the_process();", *scope.lines]
    arrays = [
        f"static _Alignas(16) uint8_t {name}[{max(len(content), 1)}];"
        for content, name in scope.arrays.items()
    ]
    sections = [
        "\n".join(_introduction(origin, replay)),
        "\n".join(
            [*(f"#include <{name}.h>" for name in _HEADERS), "", _SYSTEM_HEADERS, "", "#include <ur_api.h>"]
        ),
        _name_of(scope),
        library.support(scope.support, origin.case.backend, origin.lists_adapters),
        *scope.callbacks.values(),
        "\n".join(["// At the end of this file.", *arrays]) if arrays else "",
        "\n".join(kernels.quoted(replay)),
        "\n".join(["int main(void) {", *(f"  {line}" if line else "" for line in statements), "}"]),
        *(data.definition(name, content) for content, name in scope.arrays.items()),
    ]
    return "\n\n".join(section for section in sections if section) + "\n"
