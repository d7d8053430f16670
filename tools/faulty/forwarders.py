"""Writes the C that depends on the header: a forwarder and an argument struct for every entry point."""

from pathlib import PurePath

from urcts.spec import Function, Spec


def declarations(spec: Spec) -> str:
    """The text of entry_points.h."""
    lines = ["enum {", *(f"  ID_{name}," for name in spec.functions), "  ENTRY_POINT_COUNT", "};"]
    for function in spec.functions.values():
        members = "".join(f" {p.ctype} {p.name};" for p in function.parameters)
        lines.append(f"typedef struct {{ struct call call;{members} }} {function.name}_args;")
    return "\n".join(lines) + "\n"


def _forwarder(function: Function) -> str:
    name = function.name
    parameters = ", ".join(f"{p.ctype} {p.name}" for p in function.parameters) or "void"
    values = ", ".join(p.name for p in function.parameters)
    members = ", ".join(f"a->{p.name}" for p in function.parameters)
    return f"""
EXPORTED ur_result_t {name}({parameters}) {{
  {name}_args args = {{{{ID_{name}}}, {values}}};
  return dispatch(&args.call);
}}
static ur_result_t invoke_{name}(struct call *call) {{
  {name}_args *a = (void *)call;
  return REAL({name})({members});
}}"""


def table(declaration: str, rows: list[str]) -> str:
    """A C array that ends with a null row."""
    return "\n".join([f"const struct {declaration}[] = {{", *(f"  {{{row}}}," for row in rows), "  {NULL}};"])


def _named_values(name: str, values: dict[str, int]) -> str:
    return table(f"named_value {name}", [f'"{key}", {value}' for key, value in values.items()])


def definitions(spec: Spec, real_loader: PurePath) -> str:
    """The text of entry_points.c."""
    path = "".join(f"\\{byte:03o}" for byte in bytes(real_loader))
    codes = {
        member.name.removeprefix("UR_RESULT_").removeprefix("ERROR_"): member.value
        for member in spec.enums["ur_result_t"].members.values()
    }
    queries = {query.short: query.value for query in spec.queries("urDeviceGetInfo")}
    parts = [
        '#include "faulty.h"',
        f'const char real_loader_path[] = "{path}";',
        *map(_forwarder, spec.functions.values()),
        table("entry_point entry_points", [f'"{name}", invoke_{name}' for name in spec.functions]),
        _named_values("result_codes", codes),
        _named_values("device_queries", queries),
    ]
    return "\n".join(parts) + "\n"
