"""The argument that a parameter gets where no table names one, from its name, its tags and its type."""

from conformance.arguments import objects
from conformance.arguments.recipes import ADVICE, result_of
from fixtures import OUT
from urcts.runtime.values import UnknownName

BY_NAME = {
    "hDevice": objects.device,
    "phDevices": objects.device,
    "phEventWaitList": objects.event,
    "hBufferDst": objects.second_buffer,
    "hDstMem": objects.second_buffer,
    "pDst": objects.host,
    "pSrc": objects.host,
    "pMem": objects.usm,
    "pMemory": objects.usm,
    "pPattern": objects.host,
    "patternSize": 4,
    "localWorkSize": 1,
    "size": 48,
    "workDim": 3,
    "numWorkDim": 3,
    "pGlobalWorkOffset": [0, 0, 0],
    "pGlobalWorkSize": [1, 1, 1],
    "pLocalWorkSize": [1, 1, 1],
    # Each pitch is the least that is valid.
    **dict.fromkeys(["width", "pitch", "srcPitch", "dstPitch"], 12),
    "height": 3,
    **{f"{side}RowPitch": 8 for side in ("buffer", "host", "src", "dst")},
    **{f"{side}SlicePitch": 16 for side in ("buffer", "host", "src", "dst")},
    **dict.fromkeys(["offset", "srcOffset", "dstOffset", "rowPitch", "slicePitch"], 0),
}

BY_TYPE = {
    "ur_adapter_handle_t": objects.adapter,
    "ur_platform_handle_t": objects.platform,
    "ur_device_handle_t": objects.device,
    "ur_context_handle_t": objects.context,
    "ur_queue_handle_t": objects.queue,
    "ur_event_handle_t": objects.event,
    "ur_mem_handle_t": objects.buffer,
    "ur_program_handle_t": objects.program,
    "ur_kernel_handle_t": objects.kernel,
    "ur_exp_command_buffer_handle_t": objects.command_buffer,
    "ur_mem_flags_t": "READ_WRITE",
    "ur_rect_offset_t": {"x": 0, "y": 0, "z": 0},
    "ur_rect_region_t": {"width": 8, "height": 2, "depth": 2},
    "ur_image_format_t": objects.IMAGE_FORMAT,
    "ur_image_desc_t": objects.IMAGE_DESC,
    # The last enumerators, as the valid neighbours of the first invalid ones.
    "ur_sampler_desc_t": {
        "normalizedCoords": True,
        "addressingMode": "MIRRORED_REPEAT",
        "filterMode": "LINEAR",
    },
    "ur_logger_level_t": "QUIET",
    "bool": False,
    "ur_bool_t": False,
}

_first_created = {}


def _ignore(*_arguments):
    """A callback."""


def _created(spec, handle_type):
    """A handle from the first entry point that has to give one of this type."""
    for function in spec.functions.values() if handle_type not in _first_created else []:
        for parameter in function.parameters:
            if parameter.base == handle_type and parameter.output and not parameter.optional:
                _first_created.setdefault(handle_type, result_of(function.name, parameter.name))
    return _first_created.get(handle_type)


def plain_query(spec, function):
    """A query of the function that has an answer of a fixed size, and if possible has to have one."""
    fixed = [query for query in spec.queries(function.name) if query.type and "[" not in query.type]
    return min(fixed, key=lambda query: query.optional or query.deprecated, default=None)


def default(spec, function, parameter):
    base = parameter.base
    if parameter.output:
        return OUT
    if parameter.name in BY_NAME:
        return BY_NAME[parameter.name]
    if parameter.optional and base not in spec.enums and (parameter.count or base not in spec.structs):
        return None
    if base in BY_TYPE:
        return BY_TYPE[base]
    if base in spec.structs:
        return {}
    if base in spec.callbacks:
        return _ignore
    if base in spec.handles and (created := _created(spec, base)):
        return created
    if base in spec.enums and not parameter.depth:
        return (plain_query(spec, function) or next(iter(spec.enums[base].members.values()))).short
    if spec.flags(base) and not parameter.depth:
        return 0
    raise UnknownName(f"{function.name} has no valid value for {parameter.ctype} {parameter.name}", ADVICE)
