"""The differences between releases end here.

Tests speak the newest header. `adapt` says the same thing to an older one.
"""

from collections.abc import Callable
from typing import Any

from urcts.runtime.launch import LAUNCH
from urcts.runtime.values import NotInRelease
from urcts.spec import Spec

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
}

Call = Callable[..., Any]


def spelled(spec: Spec, function: str) -> str | None:
    """This release's name for a function, or None if it has none."""
    if function in spec.functions:
        return function
    predecessor = _PREDECESSORS.get(function)
    return predecessor if predecessor in spec.functions else None


def _set_argument(call: Call, kernel: int, argument: dict[str, Any]) -> None:
    common = {"hKernel": kernel, "argIndex": argument["index"]}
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
            properties = {"memoryAccess": memory["flags"]}
            call("urKernelSetArgMemObj", **common, pProperties=properties, hArgValue=memory["hMem"])


def adapt(spec: Spec, call: Call, function: str, values: dict[str, Any]) -> None:
    """Rewrite `values`, which name a parameter that this release's `function` lacks."""
    declared = spec.functions[function]
    if "pArgs" in values and not declared.parameter("pArgs"):
        for argument in values.pop("pArgs") or []:
            _set_argument(call, values["hKernel"], argument)
    if function == "urPlatformGet" and "hAdapter" in values and not declared.parameter("hAdapter"):
        values.update(phAdapters=[values.pop("hAdapter")], NumAdapters=1)
    if function == "urProgramCreateWithBinary" and declared.parameter("pBinary") and "phDevices" in values:
        if len(values["phDevices"]) != 1:
            raise NotInRelease("this release's urProgramCreateWithBinary takes one device")
        for new, old in (("phDevices", "hDevice"), ("pLengths", "size"), ("ppBinaries", "pBinary")):
            values[old] = values.pop(new)[0]
    for name in [name for name in values if not declared.parameter(name)]:
        if values.pop(name):
            raise NotInRelease(f"this release's {function} has no parameter {name}")
