"""Valid calls: programs, kernels and launches."""

import numpy as np

from conformance.arguments.objects import KERNEL_FILE, buffer, device, kernels, output, program, usm
from conformance.arguments.recipes import Made, Valid, lacking, result_of
from fixtures import needs, unsupported


@Made
def il(caller):
    code = caller.get(kernels).code(KERNEL_FILE)
    return (
        code.data if code.is_il else unsupported("IL_VERSION", "the backend's programs are not made from IL")
    )


@Made
def binary(caller):
    code = caller.get(kernels).code(KERNEL_FILE)
    return caller.get(kernels).binaries(caller.get(program))[0] if code.is_il else code.data


def length_of(data):
    return Made(lambda caller: len(caller.get(data)), placeholder=4)


unbuilt = Made(lambda caller: caller.get(kernels).unbuilt(KERNEL_FILE))
compiled = Made(lambda caller: caller.get(kernels).compiled(KERNEL_FILE))
takes_a_value = result_of("urKernelCreate", pKernelName="takes_a_value")
takes_a_pointer = result_of("urKernelCreate", pKernelName="takes_a_pointer")
takes_local_memory = result_of("urKernelCreate", pKernelName="takes_local_memory")
with_constants = Made(lambda caller: caller.get(kernels).unbuilt("constants"))


@Made
def kernel_with_constants(caller):
    if not caller.ur.info(caller.get(device), "KERNEL_SET_SPECIALIZATION_CONSTANTS"):
        unsupported("KERNEL_SET_SPECIALIZATION_CONSTANTS", "the device sets constants on programs only")
    return caller.get(kernels)("constants.constants")


@Made
def with_a_variable(caller):
    needs("GLOBAL_VARIABLE_SUPPORT")
    return caller.get(kernels).with_variables("device_globals", ["table"])


PROGRAMS = {
    "urProgramCreateWithIL": Valid(pIL=il, length=length_of(il)),
    "urProgramCreateWithBinary": Valid(
        ppBinaries=[binary], pLengths=[length_of(binary)], pBinary=binary, size=length_of(binary)
    ),
    "urProgramBuild*": Valid(hProgram=unbuilt),
    "urProgramCompile*": Valid(hProgram=unbuilt),
    "urProgramLink*": Valid(phPrograms=[compiled]),
    "urProgramCreateWithNativeHandle": Valid(hNativeProgram=result_of("urProgramGetNativeHandle")),
    "urProgramGetFunctionPointer": Valid(
        pFunctionName="takes_nothing", declines=("FUNCTION_ADDRESS_NOT_AVAILABLE",)
    ),
    "ur*SetSpecializationConstants": Valid(
        hProgram=with_constants,
        hKernel=kernel_with_constants,
        pSpecConstants=[{"id": 0, "size": 4, "pValue": np.uint32(1)}],
    ),
    "urProgramGetGlobalVariablePointer": Valid(hProgram=with_a_variable, pGlobalVariableName="table"),
    "urEnqueueDeviceGlobalVariable*": Valid(hProgram=with_a_variable, name="table", count=4),
    "urEnqueue*HostPipe": Valid(pipe_symbol=lacking("a program with a host pipe", placeholder="pipe")),
}

KERNELS = {
    "urKernelCreate": Valid(pKernelName="takes_nothing"),
    "urKernelCreateWithNativeHandle": Valid(
        hNativeKernel=result_of("urKernelGetNativeHandle"), hProgram=program
    ),
    "urKernelSetExecInfo": Valid(propName="USM_INDIRECT_ACCESS", propSize=1, pPropValue=np.uint8(1)),
    "urKernelGetSuggestedLocalWorkSize*": Valid(pSuggestedLocalWorkSize=output("size_t", 3)),
    "urKernelSuggestMaxCooperativeGroupCount*": Valid(dynamicSharedMemorySize=0),
    "ur*WithArgs*": Valid(
        hKernel=takes_a_value, pArgs=[{"type": "VALUE", "size": 4, "value": {"value": np.uint32(1)}}]
    ),
}

OLDER_RELEASES = {
    "urKernelSetArg*": Valid(hKernel=takes_a_pointer, argIndex=0, argSize=4),
    "urKernelSetArgValue": Valid(hKernel=takes_a_value, pArgValue=np.uint32(1)),
    "urKernelSetArgPointer": Valid(pArgValue=usm),
    "urKernelSetArgMemObj": Valid(hArgValue=buffer, pProperties={"memoryAccess": "READ_WRITE"}),
    "urKernelSetArgLocal": Valid(hKernel=takes_local_memory),
    "urKernelSetArgSampler": Valid(hKernel=lacking("a kernel that takes a sampler")),
}

CALLS = PROGRAMS | KERNELS | OLDER_RELEASES
