// Error paths: real failures of valid calls, and what they leave behind.

/// A failure is reported as success.
ON_ERROR(failure_swallowed, urProgramBuild, urProgramLink, urCommandBufferFinalizeExp) {
  SET(result, UR_RESULT_SUCCESS);
}

/// A failure comes back as UNKNOWN.
ON_ERROR(failure_is_unknown, urProgramBuild, urProgramLink, urProgramLinkExp, urProgramCreateWithBinary,
         urProgramCreateWithIL, urKernelCreate, urMemBufferCreate, urMemBufferPartition, urUSMDeviceAlloc,
         urEnqueueKernelLaunchWithArgsExp, urDevicePartition, urDeviceSelectBinary, urEventGetProfilingInfo,
         urProgramGetFunctionPointer, urPlatformGetBackendOption, urLoaderConfigEnableLayer) {
  ONLY_IF(result != UR_RESULT_ERROR_UNSUPPORTED_FEATURE);
  SET(result, UR_RESULT_ERROR_UNKNOWN);
}

/// A failed link gives the code of a failed build.
ON_ERROR(link_failure_as_build, urProgramLink) {
  ONLY_IF(result == UR_RESULT_ERROR_PROGRAM_LINK_FAILURE);
  SET(result, UR_RESULT_ERROR_PROGRAM_BUILD_FAILURE);
}

/// A failed link leaves its output as it was.
INSTEAD(failed_link_output_unwritten, urProgramLink, urProgramLinkExp) {
  ur_program_handle_t before = *a->phProgram;
  ur_result_t result = forward(a);
  if (result == UR_RESULT_ERROR_PROGRAM_LINK_FAILURE) {
    if (*a->phProgram)
      REAL(urProgramRelease)(*a->phProgram);
    *a->phProgram = before;
    fire(a);
  }
  return result;
}

/// The log of a program that failed is empty.
INSTEAD(failed_log_empty, UR_PROGRAM_BUILD_INFO_LOG) {
  ONLY_IF(RECALL(a->hProgram));
  if (a->pPropValue)
    *(char *)a->pPropValue = '\0';
  if (a->pPropSizeRet)
    *a->pPropSizeRet = 1;
  return pretend(a);
}

ALSO(failed_log_empty, urProgramBuild, urProgramCompile) {
  ur_result_t result = forward(a);
  NOTE(a->hProgram, result);
  return result;
}

ALSO(failed_log_empty, urProgramLink, urProgramLinkExp) {
  ur_result_t result = forward(a);
  NOTE(*a->phProgram, result);
  return result;
}

ALSO(failed_log_empty, urProgramRelease) { FORGET(a->hProgram); }

/// A program that failed says that it was never built.
ANSWER(failed_as_unbuilt, UR_PROGRAM_BUILD_INFO_STATUS) {
  ONLY_IF(*value == UR_PROGRAM_BUILD_STATUS_ERROR);
  *value = UR_PROGRAM_BUILD_STATUS_NONE;
}

/// After one failure, the next good call with the same handle fails too.
INSTEAD(failure_lingers, urProgramBuild, urProgramLink, urKernelCreate, urMemBufferCreate, urUSMDeviceAlloc,
        urEnqueueKernelLaunchWithArgsExp) {
  ur_result_t result = forward(a);
  ur_result_t earlier = NOTE(a->$handle, result);
  if (result || !earlier)
    return result;
  fire(a);
  return earlier;
}

ALSO(failure_lingers, urContextRelease, urProgramRelease, urQueueRelease) { FORGET(a->$handle); }

/// A failed call keeps a reference to its context.
ON_ERROR(failure_pins_context, urProgramLink, urMemBufferCreate, urProgramCreateWithBinary) {
  changed = !REAL(urContextRetain)(a->hContext);
}

/// An allocation that cannot be met succeeds with a null pointer.
ON_ERROR(null_allocation, urUSMHostAlloc, urUSMDeviceAlloc) {
  *a->ppMem = NULL;
  SET(result, UR_RESULT_SUCCESS);
}

/// An unknown name gives a kernel of the program all the same.
ON_ERROR(any_kernel_will_do, urKernelCreate) {
  char names[16384];
  size_t size;
  ONLY_IF(!REAL(urProgramGetInfo)(a->hProgram, UR_PROGRAM_INFO_KERNEL_NAMES, 0, NULL, &size));
  ONLY_IF(size <= sizeof names);
  ONLY_IF(!REAL(urProgramGetInfo)(a->hProgram, UR_PROGRAM_INFO_KERNEL_NAMES, size, names, NULL));
  names[strcspn(names, ";")] = '\0';
  SET(result, REAL(urKernelCreate)(a->hProgram, names, a->phKernel));
}

/// A local size that the kernel or the device cannot have is replaced in silence.
ON_ERROR(bad_local_size_replaced, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->pLocalWorkSize);
  a->pLocalWorkSize = NULL;
  ONLY_IF(!forward(a));
  SET(result, UR_RESULT_SUCCESS);
}

/// A buffer that is too small for the answer is accepted.
ON_ERROR(short_buffer_accepted, urAdapterGetInfo, urPlatformGetInfo, urContextGetInfo, urQueueGetInfo,
         urProgramGetInfo, urKernelGetInfo, urUSMGetMemAllocInfo,
         UR_DEVICE_INFO_ATOMIC_MEMORY_SCOPE_CAPABILITIES) {
  ONLY_IF(a->pPropValue && result == UR_RESULT_ERROR_INVALID_SIZE);
  SET(result, UR_RESULT_SUCCESS);
}

/// A buffer that is too small is refused, after a byte was written past its end.
ON_ERROR(short_buffer_overrun, urPlatformGetInfo, urContextGetInfo, urSamplerGetInfo) {
  ONLY_IF(a->pPropValue && result == UR_RESULT_ERROR_INVALID_SIZE);
  SET(((char *)a->pPropValue)[a->propSize], 0);
}

/// A feature that the adapter lacks succeeds and does nothing.
ON_ERROR(missing_feature_pretended, urEnqueueUSMFill2D, urCommandBufferAppendMemBufferWriteExp,
         urCommandBufferAppendMemBufferReadExp) {
  ONLY_IF(result == UR_RESULT_ERROR_UNSUPPORTED_FEATURE);
  SET(result, UR_RESULT_SUCCESS);
}

/// The last error's message is left unwritten.
BEFORE(message_unwritten, urAdapterGetLastError) {
  const char *message;
  SET(a->ppMessage, &message);
}
