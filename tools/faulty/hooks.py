"""Writes the C for the quiet faults: each block becomes one function for each of its targets."""

import re
from string import Template

from tools.faulty.faults import FOLDER, Fault, Hook, plain_c, topics
from tools.faulty.forwarders import table
from tools.faulty.targets import roles
from urcts.spec import Function, Spec


def _rule_check(function: Function) -> str:
    """A function that tells an invalid call, which faults leave alone so that they stay quiet."""
    rules = [
        c.expression.replace("::", "").replace("nullptr", "NULL") for c in function.conditions if c.expression
    ]
    lines = [f"static bool breaks_a_rule_of_{function.name}({function.name}_args *a) {{"]
    lines += [f"  {p.ctype} {p.name} = a->{p.name};" for p in function.parameters]
    lines += [f"  if ({rule}) return true;" for rule in rules]
    if waits := function.parameter("phEventWaitList"):
        count = waits.count
        lines.append(f"  for (size_t i = 0; i < {count}; i++) if (!phEventWaitList[i]) return true;")
    return "\n".join([*lines, "  return false;", "}"])


def _function(spec: Spec, symbol: str, hook: Hook) -> str:
    names = roles(spec, spec.functions[hook.function])
    skip = f"breaks_a_rule_of_{hook.function}(a)"
    if hook.query:
        skip += f" || a->propName != {hook.query.name}"
        names["type"] = re.sub(r"\[.*", "", hook.query.type or "char")
    return f"""
static ur_result_t {symbol}(struct call *call) {{
  {hook.function}_args *a = (void *)call;
  if ({skip}) return forward(a);
  BEGIN_{hook.form}({names.get("type", "")})
#line {hook.line} "quiet/{hook.file}"
{Template(hook.body).substitute(names)}
  END_{hook.form}
}}"""


def sources(spec: Spec, faults: list[Fault]) -> dict[str, str]:
    """The files that define `quiet_hooks`, by name."""
    if not faults:
        return {"quiet.c": '#include "faulty.h"\n' + table("quiet_hook quiet_hooks", [])}

    functions = sorted({hook.function for fault in faults for hook in fault.hooks})
    parts = ['#include "forms.h"', '#include "helpers.h"']
    parts += [_rule_check(spec.functions[name]) for name in functions]
    parts += [f'#line 1 "quiet/{topic.name}"\n{plain_c(topic)}' for topic in topics(spec)]

    symbols: dict[tuple[str, int, str, str], str] = {}
    rows = []
    for fault in faults:
        for hook in fault.hooks:
            key = (hook.file, hook.line, hook.function, hook.query.name if hook.query else "")
            if key not in symbols:
                symbols[key] = f"hook_{len(symbols)}"
                parts.append(_function(spec, symbols[key], hook))
            rows.append(f'"{fault.name}", ID_{hook.function}, {symbols[key]}')
    parts.append(table("quiet_hook quiet_hooks", rows))
    return {
        "quiet.c": "\n".join(parts),
        **{path.name: path.read_text() for path in sorted(FOLDER.glob("*.h"))},
    }
