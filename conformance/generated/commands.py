"""The row of the table of commands that a step stands for, and the step's arguments."""

from conformance.generated.program import BACKINGS, BUFFERS, PAGEABLE
from conformance.support.commands import COMMANDS
from conformance.support.geometry import Layout, Shape
from fixtures import pattern

#: Inside a command buffer nothing can be held, so a held kernel is slow instead: about a millisecond.
_SLOW_ROUNDS = 300_000
_ADVICE = ("DEFAULT", "SET_READ_MOSTLY", "CLEAR_READ_MOSTLY", "SET_PREFERRED_LOCATION")
#: By the op, and whether its target and its source are buffers.
_ROWS = {
    ("copy", False, True): "buffer_read",
    ("copy", True, False): "buffer_write",
    ("copy", True, True): "buffer_copy",
    ("copy", False, False): "usm_copy",
    ("copy_rect", False, True): "rect_read",
    ("copy_rect", True, False): "rect_write",
    ("copy_rect", True, True): "rect_copy",
    ("copy_rect", False, False): "usm_copy_2d",
    ("fill", True): "buffer_fill",
    ("fill", False): "usm_fill",
    ("fill_rect", False): "usm_fill_2d",
    ("map", True): "map_read",
    ("prefetch", False): "usm_prefetch",
    ("advise", False): "usm_advise",
}


def command_of(program, step):
    if step.op == "kernel":
        return COMMANDS["launch"]
    return COMMANDS[_ROWS[step.op, *(program.kind(place) in BUFFERS for place in step.places)]]


def appender(program, step):
    """None for a step that no command buffer takes."""
    return command_of(program, step).append if step.places else None


def traits(program, step):
    """What sends a step down another path of an adapter."""
    kinds = [program.kind(place) for place in step.places]
    backings = [program.allocations[program.root(place.memory)].backing for place in step.places]
    size = step.pattern_size
    found = {
        step.flags: step.op == "map",
        "sub-buffer": "sub-buffer" in kinds,
        "shared memory": "shared" in kinds and bool(step.target),
        **{backing: backing in backings for backing in BACKINGS},
        "host USM": "host" in kinds,
        "pageable memory": any(k in PAGEABLE for k in kinds) and not any(k in BUFFERS for k in kinds),
        "within one allocation": len(kinds) == 2 and step.target.memory == step.source.memory,
        "odd pattern": size & size - 1,
        "wide pattern": size > 4,
        "long pattern": size > 128,
        "large": step.region[0] > 64 << 10,
        "wrapped events": step.wrapped_events,
        "new thread": step.new_thread,
        f"{program.kernel} kernel": step.op == "kernel"
        and program.kernel != "from_binary"
        and program.devices == "one",
        program.devices: program.devices != "one",
    }
    return [trait for trait, present in found.items() if present]


def unit(step):
    """What a kernel adds or a fill repeats. One fill in four starts with zeros, which invites a memset."""
    if step.op == "kernel":
        return bytes([step.seed])
    data = pattern(step.pattern_size, step.seed).tobytes()
    return bytes(len(data[:4])) + data[4:] if step.seed % 4 == 0 else data


def _layout(place):
    return Layout((place.x, place.y, place.z), place.row, place.slice) if place else Layout()


def arguments(resources, step, appended=False, of=None):
    """All but the queue, the dependencies and the outputs. `of` stands in for the source's memory."""
    command, target, source = command_of(resources.program, step), step.target, step.source
    if step.op == "map":  # the table calls the mapped buffer the source
        target, source = None, target
    shape = Shape(step.region, _layout(source), _layout(target), unit(step))
    to = target and resources.memory[target.memory]
    of = of or (resources.memory[source.memory] if source else resources.objects.memory.host(shape.unit))
    migrations = list(resources.ur.spec.enums["ur_usm_migration_flag_t"].members)
    options = {
        "kernel": {"rounds": _SLOW_ROUNDS * (appended and step.held)},
        "map": {"flags": step.flags},
        "prefetch": {"flags": migrations[step.seed % len(migrations)]},
        "advise": {"advice": _ADVICE[step.seed % len(_ADVICE)]},
    }
    kernel = {"hKernel": resources.kernel} if step.op == "kernel" else {}
    return command.arguments(of, to, shape, **options.get(step.op, {})) | kernel
