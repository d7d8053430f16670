"""The objects that each query function is asked about, with what is known of them from how they were made.

Each function takes the `objects` fixture and the query's name. All its subjects exist before the first is
asked, so an answer that belongs to another object shows.
"""

import re
from dataclasses import dataclass, field

from conformance.support.devices import other_devices
from conformance.support.images import BYTES, FLOATS, Format
from conformance.support.usm import allocate
from fixtures import OUT, UnknownName, needs, supports, unsupported
from fixtures.memory import USM_KINDS
from fixtures.rules import Rule
from fixtures.sources import source

SUBJECTS = {}


@dataclass
class Subject:
    label: str
    #: The function's leading arguments.
    arguments: dict
    #: By query: the answer, or a `Rule` for it.
    known: dict = field(default_factory=dict)


def at_least(minimum):
    return Rule(f"at least {minimum}", lambda answer: answer >= minimum)


def in_any_order(items):
    return Rule(f"{items} in any order", lambda answer: sorted(answer) == sorted(items))


def with_members(**members):
    return Rule(f"a struct with {members}", lambda answer: members.items() <= answer.items())


NOT_EMPTY = Rule("not empty", bool)
HELD = at_least(1)


def subjects_of(*functions):
    def register(maker):
        SUBJECTS.update(dict.fromkeys(functions, maker))
        return maker

    return register


def subjects(objects, function, query):
    if function not in SUBJECTS:
        raise UnknownName(f"there is no object to ask {function} about", "Add one to queries/subjects.py")
    return list(SUBJECTS[function](objects, query))


@subjects_of("urLoaderConfigGetInfo")
def loader_configs(objects, query):
    yield Subject("new", {"hLoaderConfig": objects.ur.urLoaderConfigCreate()}, {"REFERENCE_COUNT": 1})


@subjects_of("urAdapterGetInfo")
def adapters(objects, query):
    yield Subject("adapter", {"hAdapter": objects.adapter}, {"REFERENCE_COUNT": HELD, "VERSION": at_least(1)})


@subjects_of("urPlatformGetInfo")
def platforms(objects, query):
    known = {"ADAPTER": objects.adapter, "NAME": NOT_EMPTY, "VENDOR_NAME": NOT_EMPTY, "VERSION": NOT_EMPTY}
    yield Subject("platform", {"hPlatform": objects.platform}, known)


@subjects_of("urDeviceGetInfo")
def devices(objects, query):
    known = {
        "TYPE": Rule("one kind of device", lambda answer: answer not in ("ALL", "DEFAULT")),
        "PLATFORM": objects.platform,
        "PARENT_DEVICE": 0,
        "PARTITION_TYPE": [],
        "AVAILABLE": True,
        "MIPMAP_MAX_ANISOTROPY_EXP": Rule("a ratio, not the bits of a float", lambda ratio: ratio < 1 << 16),
        "MAX_COMPUTE_QUEUE_INDICES": at_least(1),
        **dict.fromkeys(("NAME", "VENDOR", "DRIVER_VERSION", "VERSION"), NOT_EMPTY),
    }
    yield Subject("root device", {"hDevice": objects.device}, known)


@subjects_of("urContextGetInfo")
def contexts(objects, query):
    everything = objects.devices()
    for members in [[objects.device]] + [everything[::-1]] * (len(everything) > 1):
        known = {"NUM_DEVICES": len(members), "DEVICES": in_any_order(members), "REFERENCE_COUNT": HELD}
        yield Subject(
            f"{len(members)} devices", {"hContext": objects.ur.urContextCreate(phDevices=members)}, known
        )


@subjects_of("urMemGetInfo")
def memory_objects(objects, query):
    def subject(label, handle, size):
        return Subject(
            label, {"hMemory": handle}, {"SIZE": size, "CONTEXT": objects.context, "REFERENCE_COUNT": HELD}
        )

    # The "actual size" may be rounded up, but that of a part is not that of the whole.
    yield subject("buffer of one byte", objects.buffer(1), at_least(1))
    yield subject("read-only buffer", objects.buffer(4099, "READ_ONLY"), at_least(4099))
    whole = objects.buffer(70001)
    yield subject("buffer with parts", whole, at_least(70001))
    for origin in (0, 4096):
        part = objects.ur.urMemBufferPartition(
            whole, "READ_WRITE", "REGION", {"origin": origin, "size": 1001}
        )
        yield subject(f"sub-buffer at {origin}", part, Rule("about 1001", lambda size: 1001 <= size <= 4096))
    if supports("IMAGE_SUPPORT"):
        yield subject("image", objects.image(), at_least(12 * 5 * 4))


_IMAGES = [
    ({"type": "IMAGE1D", "width": 19}, FLOATS),
    ({"type": "IMAGE2D", "width": 12, "height": 5}, BYTES),
    ({"type": "IMAGE3D", "width": 7, "height": 6, "depth": 3}, Format("RGBA", "SIGNED_INT16")),
]
_IMAGE_ARRAYS = [
    ({"type": "IMAGE1D_ARRAY", "width": 9, "arraySize": 2}, Format("RGBA", "UNORM_INT8")),
    ({"type": "IMAGE2D_ARRAY", "width": 10, "height": 3, "arraySize": 4}, BYTES),
]


def _known_of_image(shape, form):
    pixel = form.pixel
    known = {"FORMAT": form.struct, "ELEMENT_SIZE": pixel, "ROW_PITCH": at_least(shape["width"] * pixel)}
    names = {"width": "WIDTH", "height": "HEIGHT", "depth": "DEPTH", "arraySize": "ARRAY_SIZE"}
    known.update({query: shape[member] for member, query in names.items() if member in shape})
    if "depth" in shape:
        known["SLICE_PITCH"] = at_least(shape["width"] * shape["height"] * pixel)
    return known


@subjects_of("urMemImageGetInfo")
def images(objects, query):
    needs("IMAGE_SUPPORT")
    has_arrays = objects.ur.info(objects.device, "IMAGE_MAX_ARRAY_SIZE") >= 4
    for shape, form in _IMAGES + _IMAGE_ARRAYS * has_arrays:
        known = {**_known_of_image(shape, form), "NUM_MIP_LEVELS": 0, "NUM_SAMPLES": 0}
        yield Subject(shape["type"], {"hMemory": objects.image(form, shape)}, known)


@subjects_of("urBindlessImagesImageGetInfoExp")
def bindless_images(objects, query):
    needs("BINDLESS_IMAGES_SUPPORT_EXP")
    ur = objects.ur
    for shape, form in _IMAGES:
        description = {**shape, "numMipLevel": 1}
        image = ur.urBindlessImagesImageAllocateExp(objects.context, objects.device, form.struct, description)
        ur.defer(ur.urBindlessImagesImageFreeExp, objects.context, objects.device, image)
        arguments = {"hContext": objects.context, "hImageMem": image}
        yield Subject(shape["type"], arguments, _known_of_image(shape, form))


@subjects_of("urSamplerGetInfo")
def samplers(objects, query):
    for settings in [
        (False, "NONE", "NEAREST"),
        (False, "CLAMP_TO_EDGE", "LINEAR"),
        (True, "CLAMP", "NEAREST"),
        (True, "REPEAT", "LINEAR"),
        (True, "MIRRORED_REPEAT", "NEAREST"),
    ]:
        known = dict(zip(("NORMALIZED_COORDS", "ADDRESSING_MODE", "FILTER_MODE"), settings, strict=True))
        known.update(CONTEXT=objects.context, REFERENCE_COUNT=1)
        yield Subject(settings[1], {"hSampler": objects.sampler(*settings)}, known)


@subjects_of("urUSMGetMemAllocInfo")
def allocations(objects, query):
    kinds = [kind for kind, (_, claim) in USM_KINDS.items() if supports(claim)]
    if not kinds:
        needs("USM_DEVICE_SUPPORT")
    pool = objects.pool() if query == "POOL" and supports("USM_POOL_SUPPORT") else None
    for size, kind in enumerate(kinds, 5001):
        if kind == "host" and query == "DEVICE":  # it has none, and the spec does not say what is answered
            continue
        base = allocate(objects.memory, kind, size, pool=pool)
        known = {"TYPE": kind.upper(), "BASE_PTR": base, "SIZE": at_least(size), "DEVICE": objects.device}
        known.update({"POOL": pool} if pool else {})
        for offset in (0, 1, size - 1):
            yield Subject(f"{kind} + {offset}", {"hContext": objects.context, "pMem": base + offset}, known)


@subjects_of("urUSMPoolGetInfo")
def pools(objects, query):
    yield Subject("pool", {"hPool": objects.pool()}, {"CONTEXT": objects.context, "REFERENCE_COUNT": 1})


@subjects_of("urUSMPoolGetInfoExp")
def native_pools(objects, query):
    needs("ASYNC_USM_ALLOCATIONS_SUPPORT_EXP")
    pool = objects.ur.urUSMPoolCreateExp(
        objects.context, objects.device, {"flags": "USE_NATIVE_MEMORY_POOL_EXP"}
    )
    yield Subject("unused pool", {"hPool": pool}, {"CONTEXT": objects.context, "USED_CURRENT_EXP": 0})


@subjects_of("urVirtualMemGranularityGetInfo")
def granularities(objects, query):
    granule = objects.granule()
    arguments = {"hContext": objects.context, "hDevice": objects.device, "allocationSize": 1}
    multiple = Rule("a multiple of the minimum", lambda size: size and granule and size % granule == 0)
    yield Subject("device", arguments, {"MINIMUM": at_least(1), "RECOMMENDED": multiple})


@subjects_of("urVirtualMemGetInfo")
def mapped_ranges(objects, query):
    ur, size = objects.ur, objects.granule()
    for access in ("READ_WRITE", "READ_ONLY"):
        physical = objects.physical_memory()
        start = ur.urVirtualMemReserve(objects.context, None, size)
        ur.urVirtualMemMap(objects.context, start, size, physical, 0, access)
        ur.defer(ur.urVirtualMemUnmap, objects.context, start, size)
        yield Subject(
            access, {"hContext": objects.context, "pStart": start, "size": size}, {"ACCESS_MODE": {access}}
        )


@subjects_of("urPhysicalMemGetInfo")
def physical_memories(objects, query):
    for granules in (1, 3):
        known = {
            "CONTEXT": objects.context,
            "DEVICE": objects.device,
            "SIZE": at_least(granules * objects.granule()),
            "PROPERTIES": with_members(flags=frozenset()),
            "REFERENCE_COUNT": 1,
        }
        yield Subject(f"{granules} granules", {"hPhysicalMem": objects.physical_memory(granules)}, known)


@subjects_of("urProgramGetInfo")
def programs(objects, query):
    known = {"CONTEXT": objects.context, "NUM_DEVICES": 1, "DEVICES": [objects.device], "REFERENCE_COUNT": 1}
    names = re.findall(r"^KERNEL\((\w+)", source("basic").body, re.MULTILINE)
    built = {
        "NUM_KERNELS": len(names),
        "KERNEL_NAMES": Rule(";".join(names), lambda answer: sorted(answer.split(";")) == sorted(names)),
        "BINARY_SIZES": Rule("one size, not 0", lambda sizes: len(sizes) == 1 and sizes[0]),
        "IL": b"",
    }
    yield Subject("built from a binary", {"hProgram": objects.kernels.program("basic")}, known | built)
    if query in known or query == "IL":
        code = objects.kernels.code("basic")
        known["IL"] = code.data if code.is_il else b""
        yield Subject("not built", {"hProgram": objects.kernels.unbuilt("basic")}, known)


@subjects_of("urProgramGetBuildInfo")
def builds(objects, query):
    built = {"hProgram": objects.kernels.program("basic"), "hDevice": objects.device}
    yield Subject("built", built, {"STATUS": "SUCCESS", "BINARY_TYPE": "EXECUTABLE", "OPTIONS": ""})
    unbuilt = {"hProgram": objects.kernels.unbuilt("basic"), "hDevice": objects.device}
    yield Subject("not built", unbuilt, {"STATUS": "NONE", "OPTIONS": ""})
    if query == "OPTIONS":
        for options in objects.native.build_options[:1]:
            given = {"hProgram": objects.kernels.built("link_bystander", options), "hDevice": objects.device}
            yield Subject("built with options", given, {})  # conformance/program judges the value


@subjects_of("urKernelGetInfo")
def kernels(objects, query):
    for name, arguments in {"nothing": 1, "fill": 2, "scale_add": 3}.items():
        known = {"FUNCTION_NAME": name, "NUM_ARGS": arguments, "REFERENCE_COUNT": 1}
        known.update(CONTEXT=objects.context, PROGRAM=objects.kernels.program("basic"))
        yield Subject(name, {"hKernel": objects.kernels(f"basic.{name}")}, known)


@subjects_of("urKernelGetGroupInfo", "urKernelGetSubGroupInfo")
def kernels_on_a_device(objects, query):
    largest = objects.ur.info(objects.device, "MAX_WORK_GROUP_SIZE")
    fits_a_group = Rule("from 1 to MAX_WORK_GROUP_SIZE", lambda size: 1 <= size <= largest)
    known = {
        "WORK_GROUP_SIZE": fits_a_group,
        "PREFERRED_WORK_GROUP_SIZE_MULTIPLE": fits_a_group,
        "MAX_SUB_GROUP_SIZE": fits_a_group,
        "MAX_NUM_SUB_GROUPS": fits_a_group,
        "COMPILE_WORK_GROUP_SIZE": [0, 0, 0],
        "COMPILE_MAX_WORK_GROUP_SIZE": [0, 0, 0],
        "COMPILE_MAX_LINEAR_WORK_GROUP_SIZE": 0,
        "COMPILE_NUM_SUB_GROUPS": 0,
    }
    for name in ("nothing", "churn"):
        yield Subject(name, {"hKernel": objects.kernels(f"basic.{name}"), "hDevice": objects.device}, known)


def _device_queue(objects):
    if not objects.ur.info(objects.device, "QUEUE_ON_DEVICE_PROPERTIES"):
        unsupported("QUEUE_ON_DEVICE_PROPERTIES", "the device has no queues of its own")
    flags = "ON_DEVICE|ON_DEVICE_DEFAULT|OUT_OF_ORDER_EXEC_MODE_ENABLE"
    queue = objects.ur.urQueueCreate(objects.context, objects.device, {"flags": flags})
    objects.ur.disown(queue)  # teardown would finish it, which the host cannot do
    objects.ur.defer(objects.ur.urQueueRelease, queue)
    return Subject("default device queue", {"hQueue": queue}, {"DEVICE_DEFAULT": queue, "SIZE": at_least(1)})


@subjects_of("urQueueGetInfo")
def queues(objects, query):
    if query in ("SIZE", "DEVICE_DEFAULT"):
        yield _device_queue(objects)
        return
    ur = objects.ur
    modes = ur.info(objects.device, "QUEUE_PROPERTIES") & {
        "PROFILING_ENABLE",
        "OUT_OF_ORDER_EXEC_MODE_ENABLE",
    }
    hints = {"PRIORITY_LOW", "PRIORITY_HIGH", "SUBMISSION_BATCHED", "SUBMISSION_IMMEDIATE"}
    for flags in [set(), modes, *({flag} for flag in sorted(modes | hints))]:
        queue = ur.urQueueCreate(objects.context, objects.device, {"flags": flags})
        # An adapter may ignore a hint, and then need not report it.
        kept = Rule(f"{sorted(flags)}", lambda answer, flags=flags: flags - hints <= answer <= flags)
        known = {"CONTEXT": objects.context, "DEVICE": objects.device, "FLAGS": kept, "REFERENCE_COUNT": 1}
        yield Subject("|".join(sorted(flags)) or "no flags", {"hQueue": queue}, known)


@subjects_of("urEventGetInfo")
def events(objects, query):
    ur = objects.ur
    other = ur.urQueueCreate(objects.context, objects.device)
    fill = ur.urEnqueueMemBufferFill(other, objects.buffer(), bytes(4), 4, 0, 64, phEvent=OUT)
    ur.urQueueFinish(other)
    for command, queue, event in [
        ("MEM_BUFFER_WRITE", objects.queue, objects.event()),
        ("MEM_BUFFER_FILL", other, fill),
    ]:
        known = {"COMMAND_QUEUE": queue, "CONTEXT": objects.context, "COMMAND_TYPE": command}
        known.update(COMMAND_EXECUTION_STATUS="COMPLETE", REFERENCE_COUNT=HELD)
        yield Subject(command, {"hEvent": event}, known)


@subjects_of("urEventGetProfilingInfo")
def profiled_events(objects, query):
    queue = objects.ur.urQueueCreate(objects.context, objects.device, {"flags": "PROFILING_ENABLE"})
    for label in ("first", "second"):
        yield Subject(label, {"hEvent": objects.event(queue)})


@subjects_of("urUsmP2PPeerAccessGetInfoExp")
def peer_pairs(objects, query):
    needs("USM_P2P_SUPPORT_EXP")
    others = other_devices(objects.ur, objects.platform, 1)
    yield Subject("peer", {"commandDevice": objects.device, "peerDevice": others[0]})


@subjects_of("urCommandBufferCommandGetInfoExp")
def commands(objects, query):
    yield Subject("kernel launch", {"hCommand": objects.command()}, {"REFERENCE_COUNT": HELD})


@subjects_of("urCommandBufferGetInfoExp")
def command_buffers(objects, query):
    for updatable in [False] + [True] * supports("COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP"):
        descriptor = with_members(
            stype="EXP_COMMAND_BUFFER_DESC", pNext=0, isUpdatable=updatable, enableProfiling=False
        )
        arguments = {"hCommandBuffer": objects.command_buffer(isUpdatable=updatable)}
        yield Subject(f"isUpdatable {updatable}", arguments, {"REFERENCE_COUNT": 1, "DESCRIPTOR": descriptor})
