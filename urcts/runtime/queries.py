"""Asks a `*GetInfo` function, and reads the answer as the type that the header declares."""

from typing import TYPE_CHECKING, Any

from urcts.runtime import names
from urcts.runtime.values import OUT, NotInRelease
from urcts.spec import Enumerator

if TYPE_CHECKING:
    from urcts.runtime.calls import Ur

GET_INFO = {
    "ur_adapter_handle_t": "urAdapterGetInfo",
    "ur_context_handle_t": "urContextGetInfo",
    "ur_device_handle_t": "urDeviceGetInfo",
    "ur_event_handle_t": "urEventGetInfo",
    "ur_exp_command_buffer_command_handle_t": "urCommandBufferCommandGetInfoExp",
    "ur_exp_command_buffer_handle_t": "urCommandBufferGetInfoExp",
    "ur_kernel_handle_t": "urKernelGetInfo",
    "ur_loader_config_handle_t": "urLoaderConfigGetInfo",
    "ur_mem_handle_t": "urMemGetInfo",
    "ur_physical_mem_handle_t": "urPhysicalMemGetInfo",
    "ur_platform_handle_t": "urPlatformGetInfo",
    "ur_program_handle_t": "urProgramGetInfo",
    "ur_queue_handle_t": "urQueueGetInfo",
    "ur_sampler_handle_t": "urSamplerGetInfo",
    "ur_usm_pool_handle_t": "urUSMPoolGetInfo",
}


def find_query(ur: "Ur", function: str, name: str) -> Enumerator:
    if not ur.has(function):
        raise names.lacking(function, ur.spec.functions)
    parameter = ur.spec.functions[function].parameter("propName")
    assert parameter, f"{function} is not a query"
    query = ur.spec.enums[parameter.base].find(name)
    if query is None:
        raise names.lacking_enumerator(name, ur.spec.enums[parameter.base])
    if query.type is None:
        raise NotInRelease(f"this release's {function} has no query {name}")
    return query


def ask(ur: "Ur", function: str, name: str, *handles: Any, **arguments: Any) -> Any:
    query = find_query(ur, function, name)
    assert query.type
    element, bracket, length = query.type.rstrip("]").partition("[")
    element = element.strip()
    arguments["propName"] = query.short
    count = int(length or 1)
    if bracket and not length:
        count = ur.call(function, *handles, **arguments, propSize=0, pPropSizeRet=OUT) // ur.ffi.sizeof(
            element
        )
        if count > 1 << 26:
            raise AssertionError(f"{function} gave an absurd size for {query.short}")
    answer = ur.poisoned(element, count)
    if ur.spec.functions[function].parameter("propSize"):
        arguments["propSize"] = answer.size
    if count:
        ur.call(function, *handles, **arguments, pPropValue=answer)
    if element == "char":
        return answer.data.partition(b"\0")[0].decode(errors="backslashreplace")
    return answer.values if bracket else answer.value
