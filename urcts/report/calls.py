"""A trace as text that reads like the C calls; docs/results-json.md describes the steps."""

from collections.abc import Sequence
from typing import Any

from urcts.results.model import Failure, Step

#: A longer array or string is cut, since the point is to see the shape of the call.
_MOST_ITEMS = 8
_MOST_CHARACTERS = 80


def _items(values: Sequence[Any]) -> str:
    shown = [value_text(value) for value in values[:_MOST_ITEMS]]
    if len(values) > _MOST_ITEMS:
        shown.append(f"... {len(values) - _MOST_ITEMS} more")
    return ", ".join(shown)


def _string(text: str) -> str:
    escaped = text[:_MOST_CHARACTERS].replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"' + ("..." if len(text) > _MOST_CHARACTERS else "")


def _output(value: dict[str, Any]) -> str:
    count = value.get("count", 1)
    values = value.get("values")
    if not values:
        return f"&{value['out']}" + (f"[{count}]" if count != 1 else "")
    return f"&[{_items(values)}]"


def _struct(ctype: str, fields: dict[str, Any]) -> str:
    """An `stype` shows only if it is not the struct's own."""
    own = f".stype = UR_STRUCTURE_TYPE_{ctype.removeprefix('ur_').removesuffix('_t').upper()}"
    members = [f".{name} = {value_text(field)}" for name, field in fields.items()]
    return "{" + ", ".join(member for member in members if member != own) + "}"


def value_text(value: Any) -> str:
    """One argument. `&[...]` is an output, with what it held after the call."""
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).lower()
        case {"out": _}:
            return _output(value)
        case {"name": name}:
            return str(name or value.get("value", 0))
        case {"str": str(text)}:
            return _string(text)
        case {"ref": name, "offset": int(offset)} if offset:
            return f"{name} + {offset}"
        case {"ref": name} | {"new": name}:
            return str(name)
        case {"address": int(address)}:
            return hex(address)
        case {"blob": _, "size": size}:
            return f"<{size} bytes>"
        case {"pattern": seed, "size": size}:
            return f"<{size} bytes of pattern {seed}>"
        case {"struct": str(ctype), "fields": dict(fields)}:
            return _struct(ctype, fields)
        case {"array": _, "items": list(items)}:
            return f"{{{_items(items)}}}"
        case {"poison": _}:
            return "unwritten"
        case {"callback": ctype}:
            return f"<{ctype}>"
    return str(value)


def step_text(step: Step, failures: Sequence[Failure]) -> str:
    """One line of raw text. All but calls are comments; a failure's line starts with `// ^`."""
    try:
        return _step_text(step, failures)
    except (LookupError, TypeError, RecursionError):
        return "// a damaged step"


def _step_text(step: Step, failures: Sequence[Failure]) -> str:
    match step:
        case {"op": "call", "fn": function, "args": list(arguments)}:
            listed = ", ".join(f"{argument[0]}={value_text(argument[-1])}" for argument in arguments)
            return f"{function}({listed}) -> {step.get('result') or 'never returned'}"
        case {"op": "device", "backend": backend, "platform": platform, "device": device}:
            return f"// {backend}, platform {platform}, device {device}"
        case {"op": "host", "ref": name, "size": size}:
            return f"// {name} is {size} bytes of host memory"
        case {"op": "store", "at": place, "data": data}:
            return f"// store {value_text(data)} at {value_text(place)}"
        case {"op": "compare", "at": place, "data": data}:
            return f"// compare {value_text(place)} with {value_text(data)}"
        case {"op": "hold", "ref": name}:
            return f"// {name} is an event that is held incomplete"
        case {"op": "failed_event", "ref": name}:
            return f"// {name} is an event that has failed"
        case {"op": "source", "program": program, "il": il}:
            return f"// the binary of {value_text(program)} was built from {value_text(il)} of IL"
        case {"op": "process", "environment": dict(variables)}:
            settings = [
                f"no {name}" if text is None else f"{name}={text}" for name, text in variables.items()
            ]
            return "// a fresh process" + (f", with {', '.join(settings)}" if settings else "")
        case {"op": "loop"}:
            return "// one iteration of the loop"
        case {"op": "let_go", "ref": name}:
            return f"// {name} completes"
        case {"op": "let_go_after", "ref": name, "seconds": seconds}:
            return f"// another thread completes {name} in {seconds} s"
        case {"op": "still_held", "ref": name}:
            return f"// {name} is still held"
        case {"op": "resume"}:
            return "// the fresh process has ended"
        case {"op": "pause", "seconds": seconds}:
            return f"// wait {seconds} s"
        case {"op": "failure", "index": int(index)}:
            return "// ^ failed" + (f": {failures[index].text}" if 0 <= index < len(failures) else "")
        case {"op": "repeats", "times": times}:  # only in what the page makes of a trace
            return f"// the same {times} more times"
        case {"op": "opaque", "why": why}:
            return f"// not recorded: {why}"
    return f"// {step}"
