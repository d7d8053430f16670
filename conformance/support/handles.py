"""The entry points that every kind of handle has, by its type."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from fixtures import Handle, Ur, UrError, current_spec
from urcts.runtime.names import require_known
from urcts.runtime.queries import GET_INFO
from urcts.runtime.values import NotInRelease

_STEMS = {
    "usm_pool": "USMPool{}",
    "physical_mem": "PhysicalMem{}",
    "loader_config": "LoaderConfig{}",
    "exp_command_buffer": "CommandBuffer{}Exp",
}


def short_type(ctype: str) -> str:
    return ctype.removeprefix("ur_").removesuffix("_handle_t")


def function_of(ctype: str, verb: str) -> str:
    """`urMemRelease` for `ur_mem_handle_t` and `Release`."""
    short = short_type(ctype)
    return "ur" + _STEMS.get(short, short.title() + "{}").format(verb)


def info_function(ctype: str) -> str | None:
    """The `*GetInfo` of this type of handle. None for any other type."""
    return GET_INFO.get(ctype)


def release(ur: Ur, *handles: Handle) -> None:
    for handle in handles:
        ur.call(function_of(handle.ctype, "Release"), handle)


def native_of(ur: Ur, handle: Handle, device: Handle, **more: Any) -> int:
    placement = {"hDevice": device} if handle.ctype == "ur_mem_handle_t" else {}
    return int(ur.call(function_of(handle.ctype, "GetNativeHandle"), handle, **placement, **more))


def related(ur: Ur, handle: Handle) -> Iterable[tuple[str, Handle]]:
    """The handles that this one's queries give, each with its query. A refusal is that query's own case."""
    for query in ur.spec.queries(GET_INFO[handle.ctype]):
        if (query.type or "").removesuffix("[]") in GET_INFO:
            with suppress(UrError, NotInRelease):
                answer = ur.info(handle, query.short)
                found = answer if isinstance(answer, list) else [answer]
                yield from ((query.short, each) for each in found if each)


def taken_by(function: str, **arguments: Any) -> dict[str, Any]:
    """Those of the arguments that the function has, for one call to several functions of a family."""
    functions = current_spec().functions
    parameters = [parameter.name for parameter in functions[function].parameters]
    for name in arguments.keys() - parameters:
        if not any(other.parameter(name) for other in functions.values()):
            require_known(name, parameters, function)
    return {name: value for name, value in arguments.items() if name in parameters}
