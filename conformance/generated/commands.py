"""The entry point and the arguments of a step, enqueued or appended."""

import numpy as np

from conformance.generated.program import BACKINGS, BUFFERS, PAGEABLE
from urcts.runtime.launch import LAUNCH, launch_arguments

#: Inside a command buffer nothing can be held, so a held kernel is slow instead: about a millisecond.
_SLOW_ROUNDS = 300_000
_NAMES = {
    "kernel": "KernelLaunchWithArgs",
    "map": "MemBufferMap",
    "prefetch": "USMPrefetch",
    "advise": "USMAdvise",
}
_ADVICE = ("DEFAULT", "SET_READ_MOSTLY", "CLEAR_READ_MOSTLY", "SET_PREFERRED_LOCATION")
_NEVER_APPENDED = ("MemBufferMap", "USMFill2D", "USMMemcpy2D")
#: What an append calls the parameters of its direct twin.
_APPENDED_AS = {
    "hBufferSrc": "hSrcMem",
    "hBufferDst": "hDstMem",
    "bufferOrigin": "bufferOffset",
    "hostOrigin": "hostOffset",
    "pMem": "pMemory",
}
BLOCKING = {
    "urEnqueueMemBufferRead": "blockingRead",
    "urEnqueueMemBufferReadRect": "blockingRead",
    "urEnqueueMemBufferWrite": "blockingWrite",
    "urEnqueueMemBufferWriteRect": "blockingWrite",
    "urEnqueueMemBufferMap": "blockingMap",
    "urEnqueueUSMMemcpy": "blocking",
    "urEnqueueUSMMemcpy2D": "blocking",
}


def _name(program, step):
    if step.op in _NAMES:
        return _NAMES[step.op]
    buffers = tuple(program.kind(place) in BUFFERS for place in step.places)
    shape = ("Rect" if any(buffers) else "2D") if step.op.endswith("_rect") else ""
    names = {
        (True,): "MemBufferFill",
        (False,): "USMFill",
        (True, True): "MemBufferCopy",
        (True, False): "MemBufferWrite",
        (False, True): "MemBufferRead",
        (False, False): "USMMemcpy",
    }
    return names[buffers] + shape


def enqueuer(program, step):
    return LAUNCH if step.op == "kernel" else f"urEnqueue{_name(program, step)}"


def appender(program, step):
    """None for a step that no command buffer takes."""
    if not step.places or _name(program, step) in _NEVER_APPENDED:
        return None
    return f"urCommandBufferAppend{_name(program, step)}Exp"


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
    }
    return [trait for trait, present in found.items() if present]


def _rectangle(**sides):
    arguments = {}
    for side, place in sides.items():
        origin = (place.x, place.y, place.z)
        arguments |= {f"{side}Origin": origin, f"{side}RowPitch": place.row, f"{side}SlicePitch": place.slice}
    return arguments


def _transfer(name, step, to, of):
    """`to` and `of` are the memory of the target and of the source."""
    target, source = step.target, step.source
    width, height, _ = step.region
    if name.startswith("USMMemcpy"):
        rows = {"dstPitch": target.row, "srcPitch": source.row, "width": width, "height": height}
        extent = rows if name.endswith("2D") else {"size": width}
        return {"pDst": to + target.start, "pSrc": of + source.start, **extent}
    if name == "MemBufferCopy":
        return {
            "hBufferSrc": of,
            "hBufferDst": to,
            "srcOffset": source.x,
            "dstOffset": target.x,
            "size": width,
        }
    if name == "MemBufferCopyRect":
        return {
            "hBufferSrc": of,
            "hBufferDst": to,
            "region": step.region,
            **_rectangle(src=source, dst=target),
        }
    if "Read" in name:
        buffer, inside, pointer, host, outside = of, source, "pDst", to, target
    else:
        buffer, inside, pointer, host, outside = to, target, "pSrc", of, source
    if name.endswith("Rect"):
        return {
            "hBuffer": buffer,
            pointer: host,
            "region": step.region,
            **_rectangle(buffer=inside, host=outside),
        }
    return {"hBuffer": buffer, "offset": inside.x, "size": width, pointer: host + outside.x}


def arguments(scene, step, appended=False, of=None):
    """All but the queue, the dependencies and the outputs. `of` stands in for the source's memory."""
    name = _name(scene.program, step)
    target, source = step.target, step.source
    to = target and scene.memory[target.memory]
    of = of or (source and scene.memory[source.memory])
    width, height, _ = step.region
    if step.op == "kernel":
        numbers = (target.x, source.x, step.seed, _SLOW_ROUNDS * (appended and step.held), 0)
        values = {
            "hKernel": scene.kernel,
            **launch_arguments(width, [to, of, *map(np.uint32, numbers)], offset=0),
        }
    elif step.op == "map":
        values = {"hBuffer": to, "mapFlags": step.flags, "offset": target.x, "size": width}
    elif step.op == "prefetch":
        # Releases name them differently.
        migrations = list(scene.ur.spec.enums["ur_usm_migration_flag_t"].members)
        values = {"pMem": of + source.x, "size": width, "flags": migrations[step.seed % len(migrations)]}
    elif step.op == "advise":
        values = {"pMem": of + source.x, "size": width, "advice": _ADVICE[step.seed % len(_ADVICE)]}
    elif source:
        values = _transfer(name, step, to, of)
    else:
        values = {"pPattern": scene.pattern(step), "patternSize": step.pattern_size}
        if name == "MemBufferFill":
            values |= {"hBuffer": to, "offset": target.x, "size": width}
        elif name == "USMFill":
            values |= {"pMem": to + target.x, "size": width}
        else:
            values |= {"pMem": to + target.start, "pitch": target.row, "width": width, "height": height}
    return {_APPENDED_AS.get(key, key): value for key, value in values.items()} if appended else values
