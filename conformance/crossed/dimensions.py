"""The ways in which one use of a command can differ from another. docs/derived-tests.md describes each value.

A setting is a dict from dimensions to values. It leaves out those that have their first, plain value.
Add a value at the end of its list, and then extend the rows.
"""

from conformance.support import shapes
from conformance.support.commands import COMMANDS
from fixtures import LAUNCH

#: Each lies past a size at which an adapter or its pool changes its path.
SIZES = {"1k": shapes.SIZE, "68k": 68 << 10, "2m": (2 << 20) + 4096, "20m": 20 << 20}
#: In the order in which a search for a failure's cause drops them, which is the dearest first.
COMMON = {
    "size": list(SIZES),
    "devices": ["one", "first_of_two", "second_of_two", "handed_over"],
    "before": ["nothing", "refused_call", "repeats"],
    "queue": ["fresh", "used", "wrapped", "foreign"],
    "order": ["in_order", "out_of_order"],
    "profiling": ["off", "on"],
    "submission": ["default", "batched", "immediate"],
    "hint": ["none", "priority_low", "priority_high", "low_power", "discard_events"],
    "stream": ["own", "default", "synced"],
    "route": ["direct", "recorded", "captured"],
    "recording": ["plain", "in_order", "updatable"],
    "shape": ["offsets", "whole", "odd", "least"],
    "waits": ["idle", "queue", "complete", "one", "first", "last"],
    "producer": ["other_queue", "same_queue", "wrapped", "batched", "barrier"],
    "blocking": ["no", "yes"],
    "event": ["none", "kept", "released"],
    "end": ["finish", "wait", "poll", "marker", "consumer"],
    "thread": ["same", "new"],
    "inputs": ["ordinary", "guarded"],
    "heap": ["zeroed", "dirty"],
}
#: The dimensions whose values depend on the command, with the most values that each has.
OWN = {"source": 5, "target": 5, "source_origin": 4, "target_origin": 4, "form": 5, "kernel": 5}
PENDING_LISTS = ("one", "first", "last")
_KEEPS_EVENTS = [hint for hint in COMMON["hint"] if hint != "discard_events"]
#: (a dimension, its values or None for all but the plain one, another dimension, what that must be then).
#: What follows from two of these is listed too.
NEEDS = [
    ("recording", None, "route", ["recorded"]),
    ("recording", None, "blocking", ["no"]),
    ("blocking", None, "route", ["direct"]),
    ("producer", None, "waits", PENDING_LISTS),
    ("producer", ["same_queue"], "hint", _KEEPS_EVENTS),
    ("event", None, "hint", _KEEPS_EVENTS),
    ("end", None, "hint", _KEEPS_EVENTS),
    ("shape", ["least"], "size", ["1k"]),
    *(
        ("queue", ["foreign"], flag, COMMON[flag][:1])
        for flag in ("order", "profiling", "submission", "hint", "stream")
    ),
]

_BUFFERS = ["buffer", "use_host_pointer", "alloc_host_pointer", "copy_host_pointer"]
_POINTERS = ["device", "host", "shared", "plain"]
PATTERNS = {"pattern_4": 4, "pattern_1": 1, "pattern_2": 2, "pattern_16": 16, "pattern_128": 128}
_FORMS = {
    LAUNCH: ["zero_offset", "no_offset", "local_size", "two_dimensions", "three_dimensions"],
    "urEnqueueUSMPrefetch": ["HOST_TO_DEVICE", "DEVICE_TO_HOST"],
    "urEnqueueUSMAdvise": ["DEFAULT", "SET_READ_MOSTLY", "SET_PREFERRED_LOCATION"],
}
#: What an adapter implements for one kind of pointer, it has in one function for all. One row tries them.
_ANY_POINTER = {
    "usm_copy": _POINTERS,
    "usm_copy_2d": _POINTERS,
    "usm_fill": _POINTERS[:3],
    "usm_fill_2d": _POINTERS[:3],
}
#: Other rows move the largest size by the same path as these.
_SPECIAL_CASES = (
    *("usm_copy_to_host", "usm_copy_from_host", "usm_fill_shared"),
    *("command_buffer", "graph", "host_task", "unmap_read", "usm_advise"),
)
#: These rows are themselves a route of another, so their failures name that value too.
IMPLIED = {"command_buffer": {"route": "recorded"}, "graph": {"route": "captured"}}


def _kinds(command, kind):
    if command.function == LAUNCH:
        return ["buffer", "device", "host", "shared", "use_host_pointer"]
    if kind == "buffer":
        return _BUFFERS
    if kind == "plain":
        return ["host", "plain"]
    others = _ANY_POINTER.get(command.name, []) if kind in _POINTERS else []
    return [kind, *(other for other in others if other != kind)]


def _origins(command, kind, access):
    if kind == "buffer":  # the kernel reads its target
        reads_it = command.function == LAUNCH and access == "write_only"
        return ["made", "part", "wrapped", *([] if reads_it else [access])]
    return ["made", "pooled"] if kind in _POINTERS[:3] else ["made"]


def _can_be_captured(command):
    """A mapping has its effect on the host, and the spec says nothing of one graph within another."""
    return command.target and not (command.undo or command.undoes) and command.name != "graph"


def dimensions_of(command):
    """The values of every dimension for this command. One that does not apply has just the plain value."""
    found = dict(COMMON)
    for side, access in (("source", "read_only"), ("target", "write_only")):
        kind = getattr(command, side)
        found[side], found[f"{side}_origin"] = _kinds(command, kind), _origins(command, kind, access)
    found["form"] = list(PATTERNS) if command.geometry is shapes.FILL else _FORMS.get(command.function, [""])
    found["kernel"] = ["from_binary", "linked", "wrapped", "foreign", "of_wrapped_program"]
    routes = {"direct": True, "recorded": command.append, "captured": _can_be_captured(command)}
    found["route"] = [route if routes[route] else "direct" for route in COMMON["route"]]
    has_variable = "variable" in (command.source, command.target)
    has_memory = bool(command.source or command.target)
    applies = {
        "size": (has_memory or command.undo or command.undoes) and not has_variable,
        "shape": has_memory,
        "devices": not has_variable,  # multi_device/test_programs.py has the program that those need
        "recording": command.append,
        "waits": command.waits,
        "producer": command.waits,
        "blocking": command.blocking,
        "kernel": command is COMMANDS["launch"],
    }
    if command.name in _SPECIAL_CASES:
        found["size"] = [*COMMON["size"][:-1], COMMON["size"][0]]
    return {name: values if applies.get(name, True) else values[:1] for name, values in found.items()}


def sensible(setting):
    """The setting without the values whose needs it does not meet."""
    for name, values, other, allowed in NEEDS:
        chosen = name in setting and (values is None or setting[name] in values)
        if chosen and setting.get(other, COMMON[other][0]) not in allowed:
            return sensible({key: value for key, value in setting.items() if key != name})
    return setting


def without(setting, *names):
    return sensible({name: value for name, value in setting.items() if name not in names})
