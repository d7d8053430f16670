"""The objects that each query function is asked about, with what is known of them from how they were made.

Each function takes the scene and the query's name. All its subjects exist before the first is asked, so an
answer that belongs to another object shows.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from conformance.queries.scene import RGBA8, declared
from fixtures import OUT, needs, skip, supports, unsupported
from fixtures.memory import USM_KINDS
from fixtures.peers import peers
from fixtures.sources import source
from urcts.runtime.values import UnknownName

SUBJECTS = {}


@dataclass
class Subject:
    label: str
    #: The function's leading arguments.
    arguments: dict
    #: By query: the answer, or a `Rule` for it.
    known: dict = field(default_factory=dict)


@dataclass
class Rule:
    """Equals every answer that the spec permits."""

    text: str
    holds: Callable
    __hash__ = None

    def __eq__(self, answer):
        return bool(self.holds(answer))

    def __repr__(self):
        return self.text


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


def subjects(scene, function, query):
    if function not in SUBJECTS:
        raise UnknownName(f"there is no object to ask {function} about", "Add one to this file")
    return list(SUBJECTS[function](scene, query))


@subjects_of("urLoaderConfigGetInfo")
def loader_configs(scene, query):
    yield Subject("new", {"hLoaderConfig": scene.ur.urLoaderConfigCreate()}, {"REFERENCE_COUNT": 1})


@subjects_of("urAdapterGetInfo")
def adapters(scene, query):
    yield Subject("adapter", {"hAdapter": scene.adapter}, {"REFERENCE_COUNT": HELD, "VERSION": at_least(1)})


@subjects_of("urPlatformGetInfo")
def platforms(scene, query):
    known = {"ADAPTER": scene.adapter, "NAME": NOT_EMPTY, "VENDOR_NAME": NOT_EMPTY, "VERSION": NOT_EMPTY}
    yield Subject("platform", {"hPlatform": scene.platform}, known)


@subjects_of("urDeviceGetInfo")
def devices(scene, query):
    known = {
        "TYPE": Rule("one kind of device", lambda answer: answer not in ("ALL", "DEFAULT")),
        "PLATFORM": scene.platform,
        "PARENT_DEVICE": 0,
        "PARTITION_TYPE": [],
        "AVAILABLE": True,
        "MIPMAP_MAX_ANISOTROPY_EXP": Rule("a ratio, not the bits of a float", lambda ratio: ratio < 1 << 16),
        "MAX_COMPUTE_QUEUE_INDICES": at_least(1),
        **dict.fromkeys(("NAME", "VENDOR", "DRIVER_VERSION", "VERSION"), NOT_EMPTY),
    }
    yield Subject("root device", {"hDevice": scene.device}, known)


@subjects_of("urContextGetInfo")
def contexts(scene, query):
    everything = scene.devices()
    for members in [[scene.device]] + [everything[::-1]] * (len(everything) > 1):
        known = {"NUM_DEVICES": len(members), "DEVICES": in_any_order(members), "REFERENCE_COUNT": HELD}
        yield Subject(
            f"{len(members)} devices", {"hContext": scene.ur.urContextCreate(phDevices=members)}, known
        )


@subjects_of("urMemGetInfo")
def memory_objects(scene, query):
    def subject(label, handle, size):
        return Subject(
            label, {"hMemory": handle}, {"SIZE": size, "CONTEXT": scene.context, "REFERENCE_COUNT": HELD}
        )

    # The "actual size" may be rounded up, but that of a part is not that of the whole.
    yield subject("buffer of one byte", scene.buffer(1), at_least(1))
    yield subject("read-only buffer", scene.buffer(4099, "READ_ONLY"), at_least(4099))
    whole = scene.buffer(70001)
    yield subject("buffer with parts", whole, at_least(70001))
    for origin in (0, 4096):
        part = scene.ur.urMemBufferPartition(whole, "READ_WRITE", "REGION", {"origin": origin, "size": 1001})
        yield subject(f"sub-buffer at {origin}", part, Rule("about 1001", lambda size: 1001 <= size <= 4096))
    if supports("IMAGE_SUPPORT"):
        yield subject("image", scene.image(), at_least(12 * 5 * 4))


#: Each with its format and the bytes of one pixel.
_IMAGES = [
    ({"type": "IMAGE1D", "width": 19}, {"channelOrder": "RGBA", "channelType": "FLOAT"}, 16),
    ({"type": "IMAGE2D", "width": 12, "height": 5}, RGBA8, 4),
    (
        {"type": "IMAGE3D", "width": 7, "height": 6, "depth": 3},
        {"channelOrder": "RGBA", "channelType": "SIGNED_INT16"},
        8,
    ),
]
_IMAGE_ARRAYS = [
    ({"type": "IMAGE1D_ARRAY", "width": 9, "arraySize": 2}, {**RGBA8, "channelType": "UNORM_INT8"}, 4),
    ({"type": "IMAGE2D_ARRAY", "width": 10, "height": 3, "arraySize": 4}, RGBA8, 4),
]


def _known_of_image(shape, form, pixel):
    known = {"FORMAT": form, "ELEMENT_SIZE": pixel, "ROW_PITCH": at_least(shape["width"] * pixel)}
    names = {"width": "WIDTH", "height": "HEIGHT", "depth": "DEPTH", "arraySize": "ARRAY_SIZE"}
    known.update({query: shape[member] for member, query in names.items() if member in shape})
    if "depth" in shape:
        known["SLICE_PITCH"] = at_least(shape["width"] * shape["height"] * pixel)
    return known


@subjects_of("urMemImageGetInfo")
def images(scene, query):
    needs("IMAGE_SUPPORT")
    has_arrays = scene.ur.info(scene.device, "IMAGE_MAX_ARRAY_SIZE") >= 4
    for shape, form, pixel in _IMAGES + _IMAGE_ARRAYS * has_arrays:
        known = {**_known_of_image(shape, form, pixel), "NUM_MIP_LEVELS": 0, "NUM_SAMPLES": 0}
        yield Subject(shape["type"], {"hMemory": scene.image(form, shape)}, known)


@subjects_of("urBindlessImagesImageGetInfoExp")
def bindless_images(scene, query):
    needs("BINDLESS_IMAGES_SUPPORT_EXP")
    ur = scene.ur
    for shape, form, pixel in _IMAGES:
        description = {**shape, "numMipLevel": 1}
        image = ur.urBindlessImagesImageAllocateExp(scene.context, scene.device, form, description)
        ur.defer(ur.urBindlessImagesImageFreeExp, scene.context, scene.device, image)
        arguments = {"hContext": scene.context, "hImageMem": image}
        yield Subject(shape["type"], arguments, _known_of_image(shape, form, pixel))


@subjects_of("urSamplerGetInfo")
def samplers(scene, query):
    for settings in [
        (False, "NONE", "NEAREST"),
        (False, "CLAMP_TO_EDGE", "LINEAR"),
        (True, "CLAMP", "NEAREST"),
        (True, "REPEAT", "LINEAR"),
        (True, "MIRRORED_REPEAT", "NEAREST"),
    ]:
        known = dict(zip(("NORMALIZED_COORDS", "ADDRESSING_MODE", "FILTER_MODE"), settings, strict=True))
        known.update(CONTEXT=scene.context, REFERENCE_COUNT=1)
        yield Subject(settings[1], {"hSampler": scene.sampler(*settings)}, known)


@subjects_of("urUSMGetMemAllocInfo")
def allocations(scene, query):
    kinds = {kind: function for kind, (function, claim) in USM_KINDS.items() if supports(claim)}
    if not kinds:
        needs("USM_DEVICE_SUPPORT")
    pool = scene.pool() if query == "POOL" and supports("USM_POOL_SUPPORT") else None
    for size, (kind, function) in enumerate(kinds.items(), 5001):
        if kind == "host" and query == "DEVICE":  # it has none, and the spec does not say what is answered
            continue
        placement = declared(function, hContext=scene.context, hDevice=scene.device)
        base = scene.ur.call(function, **placement, pool=pool, size=size)
        known = {"TYPE": kind.upper(), "BASE_PTR": base, "SIZE": at_least(size), "DEVICE": scene.device}
        known.update({"POOL": pool} if pool else {})
        for offset in (0, 1, size - 1):
            yield Subject(f"{kind} + {offset}", {"hContext": scene.context, "pMem": base + offset}, known)


@subjects_of("urUSMPoolGetInfo")
def pools(scene, query):
    yield Subject("pool", {"hPool": scene.pool()}, {"CONTEXT": scene.context, "REFERENCE_COUNT": 1})


@subjects_of("urUSMPoolGetInfoExp")
def native_pools(scene, query):
    needs("ASYNC_USM_ALLOCATIONS_SUPPORT_EXP")
    pool = scene.ur.urUSMPoolCreateExp(scene.context, scene.device, {"flags": "USE_NATIVE_MEMORY_POOL_EXP"})
    yield Subject("unused pool", {"hPool": pool}, {"CONTEXT": scene.context, "USED_CURRENT_EXP": 0})


@subjects_of("urVirtualMemGranularityGetInfo")
def granularities(scene, query):
    granule = scene.granule()
    arguments = declared(
        "urVirtualMemGranularityGetInfo", hContext=scene.context, hDevice=scene.device, allocationSize=1
    )
    multiple = Rule("a multiple of the minimum", lambda size: size and granule and size % granule == 0)
    yield Subject("device", arguments, {"MINIMUM": at_least(1), "RECOMMENDED": multiple})


@subjects_of("urVirtualMemGetInfo")
def mapped_ranges(scene, query):
    ur, size = scene.ur, scene.granule()
    for access in ("READ_WRITE", "READ_ONLY"):
        physical = scene.physical_memory()
        start = ur.urVirtualMemReserve(scene.context, None, size)
        ur.urVirtualMemMap(scene.context, start, size, physical, 0, access)
        ur.defer(ur.urVirtualMemUnmap, scene.context, start, size)
        yield Subject(
            access, {"hContext": scene.context, "pStart": start, "size": size}, {"ACCESS_MODE": {access}}
        )


@subjects_of("urPhysicalMemGetInfo")
def physical_memories(scene, query):
    for granules in (1, 3):
        known = {
            "CONTEXT": scene.context,
            "DEVICE": scene.device,
            "SIZE": at_least(granules * scene.granule()),
            "PROPERTIES": with_members(flags=frozenset()),
            "REFERENCE_COUNT": 1,
        }
        yield Subject(f"{granules} granules", {"hPhysicalMem": scene.physical_memory(granules)}, known)


@subjects_of("urProgramGetInfo")
def programs(scene, query):
    known = {"CONTEXT": scene.context, "NUM_DEVICES": 1, "DEVICES": [scene.device], "REFERENCE_COUNT": 1}
    names = re.findall(r"^KERNEL\((\w+)", source("basic").body, re.MULTILINE)
    built = {
        "NUM_KERNELS": len(names),
        "KERNEL_NAMES": Rule(";".join(names), lambda answer: sorted(answer.split(";")) == sorted(names)),
        "BINARY_SIZES": Rule("one size, not 0", lambda sizes: len(sizes) == 1 and sizes[0]),
        "IL": b"",
    }
    yield Subject("built from a binary", {"hProgram": scene.kernels.program("basic")}, known | built)
    if query in known or query == "IL":
        code = scene.kernels.code("basic")
        known["IL"] = code.data if code.is_il else b""
        yield Subject("not built", {"hProgram": scene.kernels.unbuilt("basic")}, known)


@subjects_of("urProgramGetBuildInfo")
def builds(scene, query):
    built = {"hProgram": scene.kernels.program("basic"), "hDevice": scene.device}
    yield Subject("built", built, {"STATUS": "SUCCESS", "BINARY_TYPE": "EXECUTABLE", "OPTIONS": ""})
    unbuilt = {"hProgram": scene.kernels.unbuilt("basic"), "hDevice": scene.device}
    yield Subject("not built", unbuilt, {"STATUS": "NONE", "OPTIONS": ""})
    if query == "OPTIONS":
        for options in scene.native.build_options[:1]:
            given = {"hProgram": scene.kernels.built("link_bystander", options), "hDevice": scene.device}
            yield Subject("built with options", given, {})  # conformance/program judges the value


@subjects_of("urKernelGetInfo")
def kernels(scene, query):
    for name, arguments in {"nothing": 1, "fill": 2, "scale_add": 3}.items():
        known = {"FUNCTION_NAME": name, "NUM_ARGS": arguments, "REFERENCE_COUNT": 1}
        known.update(CONTEXT=scene.context, PROGRAM=scene.kernels.program("basic"))
        yield Subject(name, {"hKernel": scene.kernels(f"basic.{name}")}, known)


@subjects_of("urKernelGetGroupInfo", "urKernelGetSubGroupInfo")
def kernels_on_a_device(scene, query):
    largest = scene.ur.info(scene.device, "MAX_WORK_GROUP_SIZE")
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
        yield Subject(name, {"hKernel": scene.kernels(f"basic.{name}"), "hDevice": scene.device}, known)


def _device_queue(scene):
    if not scene.ur.info(scene.device, "QUEUE_ON_DEVICE_PROPERTIES"):
        unsupported("QUEUE_ON_DEVICE_PROPERTIES", "the device has no queues of its own")
    flags = "ON_DEVICE|ON_DEVICE_DEFAULT|OUT_OF_ORDER_EXEC_MODE_ENABLE"
    queue = scene.ur.urQueueCreate(scene.context, scene.device, {"flags": flags})
    scene.ur.disown(queue)  # teardown would finish it, which the host cannot do
    scene.ur.defer(scene.ur.urQueueRelease, queue)
    return Subject("default device queue", {"hQueue": queue}, {"DEVICE_DEFAULT": queue, "SIZE": at_least(1)})


@subjects_of("urQueueGetInfo")
def queues(scene, query):
    if query in ("SIZE", "DEVICE_DEFAULT"):
        yield _device_queue(scene)
        return
    ur = scene.ur
    modes = ur.info(scene.device, "QUEUE_PROPERTIES") & {"PROFILING_ENABLE", "OUT_OF_ORDER_EXEC_MODE_ENABLE"}
    hints = {"PRIORITY_LOW", "PRIORITY_HIGH", "SUBMISSION_BATCHED", "SUBMISSION_IMMEDIATE"}
    for flags in [set(), modes, *({flag} for flag in sorted(modes | hints))]:
        queue = ur.urQueueCreate(scene.context, scene.device, {"flags": flags})
        # An adapter may ignore a hint, and then need not report it.
        kept = Rule(f"{sorted(flags)}", lambda answer, flags=flags: flags - hints <= answer <= flags)
        known = {"CONTEXT": scene.context, "DEVICE": scene.device, "FLAGS": kept, "REFERENCE_COUNT": 1}
        yield Subject("|".join(sorted(flags)) or "no flags", {"hQueue": queue}, known)


@subjects_of("urEventGetInfo")
def events(scene, query):
    ur = scene.ur
    other = ur.urQueueCreate(scene.context, scene.device)
    fill = ur.urEnqueueMemBufferFill(other, scene.buffer(), bytes(4), 4, 0, 64, phEvent=OUT)
    ur.urQueueFinish(other)
    for command, queue, event in [
        ("MEM_BUFFER_WRITE", scene.queue, scene.event()),
        ("MEM_BUFFER_FILL", other, fill),
    ]:
        known = {"COMMAND_QUEUE": queue, "CONTEXT": scene.context, "COMMAND_TYPE": command}
        known.update(COMMAND_EXECUTION_STATUS="COMPLETE", REFERENCE_COUNT=HELD)
        yield Subject(command, {"hEvent": event}, known)


@subjects_of("urEventGetProfilingInfo")
def profiled_events(scene, query):
    queue = scene.ur.urQueueCreate(scene.context, scene.device, {"flags": "PROFILING_ENABLE"})
    for label in ("first", "second"):
        yield Subject(label, {"hEvent": scene.event(queue)})


@subjects_of("urUsmP2PPeerAccessGetInfoExp")
def peer_pairs(scene, query):
    needs("USM_P2P_SUPPORT_EXP")
    others = peers(scene.ur, scene.platform, 1)
    if not others:
        skip("needs a second device")
    yield Subject("peer", {"commandDevice": scene.device, "peerDevice": others[0]})


@subjects_of("urCommandBufferCommandGetInfoExp")
def commands(scene, query):
    yield Subject("kernel launch", {"hCommand": scene.command()}, {"REFERENCE_COUNT": HELD})


@subjects_of("urCommandBufferGetInfoExp")
def command_buffers(scene, query):
    for updatable in [False] + [True] * supports("COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP"):
        descriptor = with_members(
            stype="EXP_COMMAND_BUFFER_DESC", pNext=0, isUpdatable=updatable, enableProfiling=False
        )
        arguments = {"hCommandBuffer": scene.command_buffer(isUpdatable=updatable)}
        yield Subject(f"isUpdatable {updatable}", arguments, {"REFERENCE_COUNT": 1, "DESCRIPTOR": descriptor})
