"""The differences between releases end here.

Tests speak the newest header. `rename_enumerators` gives an older one today's short names, and `adapt`
says a call in its words.
"""

import math
import re
from collections.abc import Callable
from typing import Any

from urcts.runtime import names
from urcts.runtime.launch import LAUNCH
from urcts.runtime.values import NotInRelease, Typed
from urcts.spec import Function, Spec

#: Releases by the start of their header's SHA-256. The API version does not tell them apart.
RELEASES = {
    "38b9e96186fa": "2025.0.5",
    "0b7685b287c5": "2025.1.1",
    "0d35349abdae": "2025.2.2",
    "6bf7a056cae9": "2025.3.3",
    "a6da7dac4294": "2026.0.0",
    "4d53fe680949": "2026.1.2",
    "2c757749049d": "2026.2.1",
}

#: What did a function's job before it existed.
_PREDECESSORS = {
    "urEnqueueCommandBufferExp": "urCommandBufferEnqueueExp",
    LAUNCH: "urEnqueueKernelLaunch",
    "urCommandBufferAppendKernelLaunchWithArgsExp": "urCommandBufferAppendKernelLaunchExp",
    "urKernelSuggestMaxCooperativeGroupCount": "urKernelSuggestMaxCooperativeGroupCountExp",
}

#: For each enumeration, patterns over old short names, and what they are called today.
_RENAMED_ENUMERATORS: dict[str, dict[str, str]] = {
    "ur_command_t": {"COMMAND_BUFFER_ENQUEUE_EXP": "ENQUEUE_COMMAND_BUFFER_EXP"},
    "ur_device_info_t": {
        "(IMAGE|HOST_PIPE_READ_WRITE)_SUPPORTED": r"\1_SUPPORT",
        "(BINDLESS_SAMPLE.*_(?:[123]D|USM))_EXP": r"\1_SUPPORT_EXP",
        "(BINDLESS_UNIQUE_ADDRESSING_PER_DIM|BINDLESS_IMAGES_GATHER)_EXP": r"\1_SUPPORT_EXP",
        "(LOW_POWER_EVENTS|ASYNC_USM_ALLOCATIONS)_EXP": r"\1_SUPPORT_EXP",
    },
    "ur_exp_enqueue_ext_flag_t": {"LOW_POWER_EVENTS": "LOW_POWER_EVENTS_SUPPORT"},
    "ur_exp_peer_info_t": {"(UR_PEER_.*)_SUPPORTED": r"\1_SUPPORT"},
    "ur_queue_flag_t": {"LOW_POWER_EVENTS_EXP": "LOW_POWER_EVENTS_SUPPORT_EXP"},
    "ur_usm_migration_flag_t": {"DEFAULT": "HOST_TO_DEVICE"},
}

#: Today's leading parameters, where older headers have others in their places.
_POSITIONS = {
    "urKernelSuggestMaxCooperativeGroupCount": (
        "hKernel hDevice workDim pLocalWorkSize dynamicSharedMemorySize pGroupCountRet"
    ),
    "urPlatformGet": "hAdapter NumEntries phPlatforms pNumPlatforms",
    "urProgramBuildExp": "hProgram numDevices phDevices flags pOptions",
    "urProgramCompileExp": "hProgram numDevices phDevices flags pOptions",
    "urProgramCreateWithBinary": "hContext numDevices phDevices pLengths ppBinaries pProperties phProgram",
    "urProgramLinkExp": "hContext numDevices phDevices flags count phPrograms pOptions phProgram",
}

#: The launch property that a struct of today's chain carries, and the member with its value.
_LAUNCH_STRUCTS = {
    "ur_kernel_launch_cluster_property_t": ("CLUSTER_DIMENSION", "clusterDim"),
    "ur_kernel_launch_workgroup_property_t": ("WORK_GROUP_MEMORY", "workgroup_mem_size"),
}

Call = Callable[..., Any]
Values = dict[str, Any]


def spelled(spec: Spec, function: str) -> str | None:
    """This release's name for a function, or None if it has none."""
    if function in spec.functions:
        return function
    predecessor = _PREDECESSORS.get(function)
    return predecessor if predecessor in spec.functions else None


def rename_enumerators(spec: Spec) -> None:
    """Give enumerators today's short names, which ids, symptoms and features use. C names stay."""
    for name, renames in _RENAMED_ENUMERATORS.items():
        if enum := spec.enums.get(name):
            for member in enum.members.values():
                for old, new in renames.items():
                    if (match := re.fullmatch(old, member.short)) and match.expand(new) not in enum.members:
                        member.short = match.expand(new)
            enum.members = {member.short: member for member in enum.members.values()}


def positions(declared: Function, function: str) -> list[str]:
    """The parameters that a test's positional arguments to `function` stand for."""
    today = _POSITIONS.get(function, "").split()
    own = [parameter.name for parameter in declared.parameters]
    return own if set(today) <= set(own) else today


def adapt(spec: Spec, call: Call, function: str, values: Values, today: str) -> None:
    """Rewrite `values`, which name a parameter that this release's `function`, today's `today`, lacks.

    Where one call of today was several, this makes all but the last.
    """
    declared = spec.functions[function]
    for new, rewrite in _REWRITES.get(function, {}).items():
        if new in values and not declared.parameter(new):
            rewrite(call, declared, values)
    for name in [name for name in values if not declared.parameter(name)]:
        error = names.lacking(name, [parameter.name for parameter in declared.parameters], today)
        if function != today and names.is_known(name, today):
            error = NotInRelease(f"this release's {function} has no {name}")
        if values.pop(name) or not isinstance(error, NotInRelease):
            raise error


def _set_argument(call: Call, kernel: int, argument: Values) -> None:
    common = {"hKernel": kernel, "argIndex": argument.get("index", 0)}
    value = argument.get("value", {})
    match argument["type"]:
        case "VALUE":
            call("urKernelSetArgValue", **common, argSize=argument["size"], pArgValue=value["value"])
        case "POINTER":
            call("urKernelSetArgPointer", **common, pArgValue=value["pointer"])
        case "LOCAL":
            call("urKernelSetArgLocal", **common, argSize=argument["size"])
        case "SAMPLER":
            call("urKernelSetArgSampler", **common, hArgValue=value["sampler"])
        case "MEM_OBJ":
            memory = value["memObjTuple"]
            properties = {"memoryAccess": memory["flags"]} if memory.get("flags") else None
            call("urKernelSetArgMemObj", **common, pProperties=properties, hArgValue=memory["hMem"])
        case other:
            raise NotInRelease(f"this release has no setter for an argument of type {other}")


def _listed_properties(chain: Values) -> list[Values]:
    flags = chain["flags"].split("|") if chain.get("flags") else []
    listed: list[Values] = [{"id": flag, "value": {flag.lower(): 1}} for flag in flags]
    link = chain.get("pNext")
    while isinstance(link, Typed) and isinstance(link.value, dict):
        name, member = _LAUNCH_STRUCTS[link.ctype]
        listed.append({"id": name, "value": {member: link.value[member]}})
        link = link.value.get("pNext")
    return listed


def _launch(call: Call, declared: Function, values: Values) -> None:
    """Arguments were set beforehand, the offset was required, and properties were an array or absent."""
    values.pop("numArgs", None)
    for argument in values.pop("pArgs") or []:
        _set_argument(call, values["hKernel"], argument)
    offset = declared.parameter("pGlobalWorkOffset")
    if offset and not offset.optional and values.get(offset.name) is None:
        values[offset.name] = [0] * max(3, values["workDim"])
    properties = declared.parameter("launchPropList")
    if isinstance(values.get("launchPropList"), dict) and (not properties or properties.count):
        values["launchPropList"] = _listed_properties(values["launchPropList"])


def _list_of_adapters(_call: Call, _declared: Function, values: Values) -> None:
    values.update(phAdapters=[values.pop("hAdapter")], NumAdapters=1)


def _one_binary(_call: Call, declared: Function, values: Values) -> None:
    if len(values["phDevices"]) != 1:
        raise NotInRelease(f"this release's {declared.name} takes one device")
    values.pop("numDevices", None)
    for new, old in (("phDevices", "hDevice"), ("pLengths", "size"), ("ppBinaries", "pBinary")):
        values[old] = values.pop(new)[0]


def _one_update_a_call(call: Call, declared: Function, values: Values) -> None:
    del values["hCommandBuffer"]
    values.pop("numKernelUpdates", None)
    *earlier, last = (
        {"hCommand": update.pop("hCommand"), "pUpdateKernelLaunch": update}
        for update in map(dict, values["pUpdateKernelLaunch"])
    )
    for update in earlier:
        call(declared.name, **update)
    values.update(last)


def _flat_work_group(_call: Call, _declared: Function, values: Values) -> None:
    values["localWorkSize"] = math.prod(values.pop("pLocalWorkSize")[: values.pop("workDim")])


def _implied(name: str) -> Callable[[Call, Function, Values], None]:
    """For a parameter that only spells out what the adapter used to work out for itself."""
    return lambda _call, _declared, values: values.__delitem__(name)


#: For a function under its older name: a parameter of today, and what to do if the header lacks it.
_REWRITES: dict[str, dict[str, Callable[[Call, Function, Values], None]]] = {
    "urBindlessImagesImageCopyExp": {"imageCopyInputTypes": _implied("imageCopyInputTypes")},
    "urCommandBufferAppendKernelLaunchExp": {"pArgs": _launch},
    "urCommandBufferUpdateKernelLaunchExp": {"hCommandBuffer": _one_update_a_call},
    "urEnqueueKernelLaunch": {"pArgs": _launch},
    "urKernelSuggestMaxCooperativeGroupCountExp": {
        "hDevice": _implied("hDevice"),
        "pLocalWorkSize": _flat_work_group,
    },
    "urPlatformGet": {"hAdapter": _list_of_adapters},
    "urProgramCreateWithBinary": {"phDevices": _one_binary},
    "urVirtualMemGranularityGetInfo": {"allocationSize": _implied("allocationSize")},
}
