"""Kernel arguments, in the one form that tests use on every release."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from urcts.runtime.values import is_data

#: The newest form of launch. `urcts.runtime.releases` spells it for older releases.
LAUNCH = "urEnqueueKernelLaunchWithArgsExp"


@dataclass(frozen=True)
class Local:
    """A kernel argument that asks for this many bytes of local memory."""

    size: int


def buffer_argument(buffer: Any, flags: str = "READ_WRITE") -> dict[str, Any]:
    """A kernel argument for a buffer, or for none, with the access that the kernel needs."""
    return {"type": "MEM_OBJ", "size": 8, "value": {"memObjTuple": {"hMem": buffer, "flags": flags}}}


def _argument(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    if isinstance(value, Local):
        return {"type": "LOCAL", "size": value.size}
    if is_data(value):
        return {"type": "VALUE", "size": memoryview(value).nbytes, "value": {"value": value}}
    match getattr(value, "ctype", None):
        case "ur_mem_handle_t":
            return buffer_argument(value)
        case "ur_sampler_handle_t":
            return {"type": "SAMPLER", "size": 8, "value": {"sampler": value}}
    return {"type": "POINTER", "size": 8, "value": {"pointer": value}}


def launch_arguments(
    size: int | Sequence[int],
    args: Sequence[Any] = (),
    local: int | Sequence[int] | None = None,
    offset: int | Sequence[int] | None = None,
) -> dict[str, Any]:
    """The range and `pArgs` of a launch, direct or in a command buffer.

    An argument is a numpy scalar or bytes (by value), a buffer, a sampler, `Local(size)`, a USM address
    or None; or a dict of `ur_exp_kernel_arg_properties_t`, for full control.
    """

    def listed(numbers: int | Sequence[int]) -> list[int]:
        return [int(n) for n in (numbers if isinstance(numbers, Iterable) else [numbers])]

    return {
        "workDim": len(listed(size)),
        "pGlobalWorkOffset": None if offset is None else listed(offset),
        "pGlobalWorkSize": listed(size),
        "pLocalWorkSize": None if local is None else listed(local),
        "pArgs": [{"index": index, **_argument(value)} for index, value in enumerate(args)],
    }
