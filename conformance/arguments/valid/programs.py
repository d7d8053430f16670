"""Valid calls: programs, kernels and launches."""

import numpy as np

from conformance.arguments.objects import KERNEL_FILE, buffer, kernels, output, program, usm
from conformance.arguments.recipes import Made, Valid, lacking, result_of
from fixtures import unsupported


@Made
def il(scene):
    code = scene.get(kernels).code(KERNEL_FILE)
    return (
        code.data if code.is_il else unsupported("IL_VERSION", "the backend's programs are not made from IL")
    )


@Made
def binary(scene):
    code = scene.get(kernels).code(KERNEL_FILE)
    return scene.get(kernels).binaries(scene.get(program))[0] if code.is_il else code.data


def length_of(data):
    return Made(lambda scene: len(scene.get(data)), placeholder=4)


unbuilt = Made(lambda scene: scene.get(kernels).unbuilt(KERNEL_FILE))
compiled = Made(lambda scene: scene.get(kernels).compiled(KERNEL_FILE))
takes_a_value = result_of("urKernelCreate", pKernelName="takes_a_value")
takes_a_pointer = result_of("urKernelCreate", pKernelName="takes_a_pointer")
variable = lacking("a program with a device global", placeholder="variable")
constant = {"id": lacking("a specialization constant", placeholder=1), "size": 4, "pValue": np.uint32(1)}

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
    "ur*SetSpecializationConstants": Valid(hProgram=unbuilt, pSpecConstants=[constant]),
    "urProgramGetGlobalVariablePointer": Valid(pGlobalVariableName=variable),
    "urEnqueueDeviceGlobalVariable*": Valid(name=variable, count=4),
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
    "urKernelSetArgLocal": Valid(hKernel=lacking("a kernel that takes local memory")),
    "urKernelSetArgSampler": Valid(hKernel=lacking("a kernel that takes a sampler")),
}

CALLS = PROGRAMS | KERNELS | OLDER_RELEASES
