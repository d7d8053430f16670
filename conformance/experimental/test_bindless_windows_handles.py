"""Where there are no handles of Windows, one that claims to be such gives no memory and no semaphore."""

import contextlib

from conformance.support.growth import expect_no_growth
from fixtures import UrError, check, checks, current_spec, needs, skip, slow, struct, variation

IMPORT_MEMORY, MAP = "urBindlessImagesImportExternalMemoryExp", "urBindlessImagesMapExternalLinearMemoryExp"
IMPORT_SEMAPHORE = "urBindlessImagesImportExternalSemaphoreExp"
CAN_IMPORT = "urBindlessImagesSupportsImportingHandleTypeExp"
SIZE = 1 << 16


def kinds_of_windows(enumeration):
    return [
        member.short
        for member in current_spec().enums[enumeration].members.values()
        if "WIN32" in member.short
    ]


def described(memory):
    """Its handle is the address of zeroes, so that a driver may look at it."""
    if memory.ur.call(CAN_IMPORT, memory.device, "WIN32_NT"):
        skip("needs a system without handles of Windows")
    return {"pNext": struct("ur_exp_win32_handle_t", handle=memory.host(bytes(4096)).address)}


@checks(IMPORT_MEMORY, says="memHandleType: [in]")
@checks(CAN_IMPORT, says="pSupportedRet: [out]")
def test_memory_of_a_type_that_is_not_supported_cannot_be_mapped(ur, context, device, memory):
    """An adapter may put the import off until the memory is mapped."""
    needs("EXTERNAL_MEMORY_IMPORT_SUPPORT_EXP")
    description = described(memory)
    for kind in kinds_of_windows("ur_exp_external_mem_type_t"):
        with variation(kind):
            mapped = None
            with contextlib.suppress(UrError):
                external = ur.call(IMPORT_MEMORY, context, device, SIZE, kind, description)
                ur.defer(ur.urBindlessImagesReleaseExternalMemoryExp, context, device, external)
                mapped = ur.call(MAP, context, device, 0, SIZE, external)
                ur.defer(ur.urBindlessImagesFreeMappedLinearMemoryExp, context, device, mapped)
            check(not mapped, "memory of a type that is not supported was mapped")


@checks(IMPORT_SEMAPHORE, says="semHandleType: [in]")
def test_semaphore_of_windows_should_be_refused(ur, context, device, memory):
    """No query tells the types of semaphore, so this is only a recommendation."""
    needs("EXTERNAL_SEMAPHORE_IMPORT_SUPPORT_EXP")
    description = described(memory)
    for kind in kinds_of_windows("ur_exp_external_semaphore_type_t"):
        with variation(kind):
            semaphore = None
            with contextlib.suppress(UrError):
                semaphore = ur.call(IMPORT_SEMAPHORE, context, device, kind, description)
                ur.defer(ur.urBindlessImagesReleaseExternalSemaphoreExp, context, device, semaphore)
            check.should(not semaphore, "a semaphore of Windows was imported on another system")


@slow
@checks(IMPORT_MEMORY, says="memHandleType: [in]")
def test_refused_import_leaks_nothing(ur, context, device, memory):
    """The type is that of a file descriptor, and the description holds a handle of Windows."""
    needs("EXTERNAL_MEMORY_IMPORT_SUPPORT_EXP")
    attempt = ur.prepare(IMPORT_MEMORY, context, device, SIZE, "OPAQUE_FD", described(memory))
    release = ur.prepare("urBindlessImagesReleaseExternalMemoryExp", context, device, attempt.output)

    expect_no_growth([lambda: attempt.result() == "SUCCESS" and release()])
