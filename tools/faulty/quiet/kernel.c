// Kernel arguments and ranges, and the programs that kernels come from.

static ur_exp_kernel_arg_properties_t *last_argument(ur_exp_kernel_arg_properties_t *arguments, size_t count,
                                                     ur_exp_kernel_arg_type_t type) {
  while (count--)
    if (arguments[count].type == type)
      return &arguments[count];
  return NULL;
}

/// A writable copy of the launch's last argument of a type, or null.
#define EDIT_ARGUMENT(type)                                                                                  \
  (a->pArgs ? last_argument(EDIT(a->pArgs, a->numArgs), a->numArgs, UR_EXP_KERNEL_ARG_TYPE_##type) : NULL)

// Ranges

/// The global offset is ignored.
BEFORE(offset_ignored, LAUNCHES) {
  ONLY_IF(a->pGlobalWorkOffset);
  size_t *offset = EDIT(a->pGlobalWorkOffset, a->workDim);
  for (size_t i = 0; i < a->workDim; i++)
    SET(offset[i], 0);
}

/// The third dimension's offset is ignored.
BEFORE(offset_z_ignored, LAUNCHES) {
  ONLY_IF(a->pGlobalWorkOffset && a->workDim == 3);
  size_t *offset = EDIT(a->pGlobalWorkOffset, 3);
  SET(offset[2], 0);
}

/// The offset is cut to 32 bits.
BEFORE(offset_32_bits, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->pGlobalWorkOffset);
  size_t *offset = EDIT(a->pGlobalWorkOffset, a->workDim);
  SET(offset[0], (uint32_t)offset[0]);
}

/// A launch with no offset keeps the offset of the kernel's last launch.
BEFORE(offset_sticks, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->workDim == 1);
  size_t last = NOTE(a->hKernel, a->pGlobalWorkOffset ? a->pGlobalWorkOffset[0] : 0);
  ONLY_IF(last && !a->pGlobalWorkOffset);
  SET(a->pGlobalWorkOffset, &last);
}

/// The local size is left to the driver.
BEFORE(local_size_ignored, LAUNCHES) { SET(a->pLocalWorkSize, NULL); }

/// The local sizes of the second and third dimension are swapped, where both divide.
BEFORE(local_size_transposed, LAUNCHES) {
  ONLY_IF(a->pLocalWorkSize && a->workDim == 3 && a->pLocalWorkSize[1] && a->pLocalWorkSize[2]);
  size_t *local = EDIT(a->pLocalWorkSize, 3);
  ONLY_IF(a->pGlobalWorkSize[1] % local[2] == 0 && a->pGlobalWorkSize[2] % local[1] == 0);
  SWAP(local[1], local[2]);
}

/// With no local size, the range is rounded down to a multiple of 32.
BEFORE(range_rounded_down, LAUNCHES) {
  ONLY_IF(!a->pLocalWorkSize && a->pGlobalWorkSize[0] > 32);
  size_t *global = EDIT(a->pGlobalWorkSize, a->workDim);
  SET(global[0], global[0] / 32 * 32);
}

/// No more than 65535 groups run in the first dimension.
BEFORE(groups_capped, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->pLocalWorkSize && a->pGlobalWorkSize[0] > 65535 * a->pLocalWorkSize[0]);
  size_t *global = EDIT(a->pGlobalWorkSize, a->workDim);
  SET(global[0], 65535 * a->pLocalWorkSize[0]);
}

/// A last dimension of size one is dropped.
BEFORE(flat_dimension_dropped, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->workDim > 1 && a->pGlobalWorkSize[a->workDim - 1] == 1);
  SET(a->workDim, a->workDim - 1);
}

/// A launch of over 65536 work-items runs twice.
INSTEAD(large_launch_repeated, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->pGlobalWorkSize[0] > 65536);
  __typeof__(*a) extra = *a;
  extra.phEvent = NULL;
  if (!forward(&extra))
    fire(a);
}

/// The suggested local size does not divide the range.
AFTER(suggestion_does_not_divide, urKernelGetSuggestedLocalWorkSize,
      urKernelGetSuggestedLocalWorkSizeWithArgs) {
  ONLY_IF(a->pGlobalWorkSize[0] > 2 && a->pGlobalWorkSize[0] % 2);
  SET(a->pSuggestedLocalWorkSize[0], 2);
}

// Arguments

/// Arguments are taken in the order of the list, not by their index.
BEFORE(index_ignored, LAUNCHES) {
  ONLY_IF(a->pArgs);
  ur_exp_kernel_arg_properties_t *arguments = EDIT(a->pArgs, a->numArgs);
  for (uint32_t i = 0; i < a->numArgs; i++)
    SET(arguments[i].index, i);
}

/// The high half of a 64-bit value is lost.
BEFORE(value_32_bits, LAUNCHES) {
  ONLY_IF(a->pArgs);
  ur_exp_kernel_arg_properties_t *arguments = EDIT(a->pArgs, a->numArgs);
  for (uint32_t i = 0; i < a->numArgs; i++) {
    if (arguments[i].type == UR_EXP_KERNEL_ARG_TYPE_VALUE && arguments[i].size == 8 &&
        arguments[i].value.value) {
      uint32_t *halves = EDIT(arguments[i].value.value, 8);
      SET(halves[1], 0);
    }
  }
}

/// A value of over sixteen bytes loses its second half.
BEFORE(large_value_cut, LAUNCHES) {
  ONLY_IF(a->pArgs);
  ur_exp_kernel_arg_properties_t *arguments = EDIT(a->pArgs, a->numArgs);
  for (uint32_t i = 0; i < a->numArgs; i++) {
    if (arguments[i].type == UR_EXP_KERNEL_ARG_TYPE_VALUE && arguments[i].size > 16 &&
        arguments[i].value.value) {
      char *bytes = EDIT(arguments[i].value.value, arguments[i].size);
      for (size_t at = arguments[i].size / 2; at < arguments[i].size; at++)
        SET(bytes[at], 0);
    }
  }
}

/// The last value argument keeps what the kernel's first launch gave it.
BEFORE(value_cached, LAUNCHES) {
  ur_exp_kernel_arg_properties_t *argument = EDIT_ARGUMENT(VALUE);
  ONLY_IF(argument && argument->size == 4 && argument->value.value);
  uint32_t *value = EDIT(argument->value.value, 4);
  if (!RECALL(a->hKernel))
    NOTE(a->hKernel, (uintptr_t)1 << 32 | *value);
  SET(*value, RECALL(a->hKernel));
}

ALSO(value_cached | offset_sticks, urKernelRelease) { FORGET(a->hKernel); }

/// A pointer into an allocation is moved to its start.
BEFORE(pointer_offset_lost, urEnqueueKernelLaunchWithArgsExp) {
  ur_exp_kernel_arg_properties_t *argument = EDIT_ARGUMENT(POINTER);
  ONLY_IF(argument && argument->value.pointer);
  void *base = ASK(void *, urUSMGetMemAllocInfo, context_of(a->hQueue), argument->value.pointer,
                   UR_USM_ALLOC_INFO_BASE_PTR);
  ONLY_IF(base);
  SET(argument->value.pointer, base);
}

/// A null pointer argument is not null in the kernel.
BEFORE(null_pointer_replaced, urEnqueueKernelLaunchWithArgsExp) {
  ur_exp_kernel_arg_properties_t *argument = EDIT_ARGUMENT(POINTER);
  ONLY_IF(argument && !argument->value.pointer);
  changed = !REAL(urUSMHostAlloc)(context_of(a->hQueue), NULL, NULL, 64, (void **)&argument->value.pointer);
}

/// A sub-buffer reaches the kernel as its parent.
BEFORE(sub_buffer_is_parent, LAUNCHES) {
  ONLY_IF(a->pArgs);
  ur_exp_kernel_arg_properties_t *arguments = EDIT(a->pArgs, a->numArgs);
  for (uint32_t i = 0; i < a->numArgs; i++) {
    ur_mem_handle_t *buffer = &arguments[i].value.memObjTuple.hMem;
    if (arguments[i].type == UR_EXP_KERNEL_ARG_TYPE_MEM_OBJ && RECALL(*buffer))
      SET(*buffer, (void *)RECALL(*buffer));
  }
}

ALSO(sub_buffer_is_parent, urMemBufferPartition) {
  ur_result_t result = forward(a);
  if (!result && !REAL(urMemRetain)(a->hBuffer))
    NOTE(*a->phMem, a->hBuffer);
  return result;
}

ALSO(sub_buffer_is_parent, urMemRelease) {
  ur_mem_handle_t parent = (void *)FORGET(a->hMem);
  if (parent)
    REAL(urMemRelease)(parent);
}

/// Each local argument gets half of its size, so that two of them overlap.
BEFORE(local_memory_overlaps, LAUNCHES) {
  ONLY_IF(a->pArgs);
  ur_exp_kernel_arg_properties_t *arguments = EDIT(a->pArgs, a->numArgs);
  for (uint32_t i = 0; i < a->numArgs; i++)
    if (arguments[i].type == UR_EXP_KERNEL_ARG_TYPE_LOCAL)
      SET(arguments[i].size, (arguments[i].size + 1) / 2);
}

// Updates of command buffers

/// Only the first of several updates is made.
BEFORE(first_update_only, urCommandBufferUpdateKernelLaunchExp) { SET(a->numKernelUpdates, 1); }

#define EDIT_UPDATE                                                                                          \
  ((ur_exp_command_buffer_update_kernel_launch_desc_t *)EDIT(a->pUpdateKernelLaunch, a->numKernelUpdates))

/// New values are ignored.
BEFORE(new_values_ignored, urCommandBufferUpdateKernelLaunchExp) {
  __auto_type update = EDIT_UPDATE;
  SET(update->numNewValueArgs, 0);
}

/// New pointers are ignored.
BEFORE(new_pointers_ignored, urCommandBufferUpdateKernelLaunchExp) {
  __auto_type update = EDIT_UPDATE;
  SET(update->numNewPointerArgs, 0);
}

/// New buffers are ignored.
BEFORE(new_buffers_ignored, urCommandBufferUpdateKernelLaunchExp) {
  __auto_type update = EDIT_UPDATE;
  SET(update->numNewMemObjArgs, 0);
}

/// A new offset is ignored.
BEFORE(new_offset_ignored, urCommandBufferUpdateKernelLaunchExp) {
  __auto_type update = EDIT_UPDATE;
  SET(update->pNewGlobalWorkOffset, NULL);
}

/// A new local size is ignored.
BEFORE(new_local_size_ignored, urCommandBufferUpdateKernelLaunchExp) {
  __auto_type update = EDIT_UPDATE;
  SET(update->pNewLocalWorkSize, NULL);
}

// Programs

/// The last of several specialization constants is not set.
BEFORE(last_constant_lost, urProgramSetSpecializationConstants) {
  ONLY_IF(a->count > 1);
  SET(a->count, a->count - 1);
}

/// Specialization constants can be set only once.
INSTEAD(constants_set_once, urProgramSetSpecializationConstants) {
  ONLY_IF(NOTE(a->hProgram, true));
  return pretend(a);
}

ALSO(constants_set_once, urProgramRelease) { FORGET(a->hProgram); }

/// Options are not passed on.
BEFORE(options_dropped, urProgramBuild, urProgramCompile, urProgramLink) {
  ONLY_IF(a->pOptions && *a->pOptions);
  SET(a->pOptions, "");
}

/// Metadata, which an adapter may ignore, is refused.
AFTER(metadata_refused, urProgramCreateWithBinary, urProgramCreateWithIL) {
  ONLY_IF(a->pProperties && a->pProperties->count);
  REAL(urProgramRelease)(*a->phProgram);
  SET(result, UR_RESULT_ERROR_INVALID_VALUE);
}

/// A cache that is keyed by the context alone gives the first binary again.
BEFORE(first_binary_cached, urProgramCreateWithBinary) {
  ONLY_IF(a->numDevices == 1 && a->ppBinaries[0]);
  struct binary {
    size_t length;
    uint8_t bytes[];
  } *first = (void *)RECALL(a->hContext);
  if (!first) {
    first = malloc(sizeof *first + a->pLengths[0]);
    memcpy(first->bytes, a->ppBinaries[0], first->length = a->pLengths[0]);
    NOTE(a->hContext, first);
  }
  changed = first->length != a->pLengths[0] || memcmp(first->bytes, a->ppBinaries[0], first->length);
  const uint8_t *bytes = first->bytes;
  a->pLengths = &first->length;
  a->ppBinaries = &bytes;
}

ALSO(first_binary_cached, urContextRelease) { free((void *)FORGET(a->hContext)); }

/// The second half of a program's binary is not written.
AFTER(binary_half_written, UR_PROGRAM_INFO_BINARIES) {
  ONLY_IF(a->pPropValue && a->propSize == sizeof(char *) && *(char **)a->pPropValue);
  size_t length = ASK(size_t, urProgramGetInfo, a->hProgram, UR_PROGRAM_INFO_BINARY_SIZES);
  memset(*(char **)a->pPropValue + length / 2, 0, length / 2);
  changed = length;
}

/// The last of several programs is left out of a link, where the others link without it.
INSTEAD(last_object_dropped, urProgramLink, urProgramLinkExp) {
  ONLY_IF(a->count > 1);
  a->count--;
  if (!forward(a))
    return pretend(a);
  if (*a->phProgram)
    REAL(urProgramRelease)(*a->phProgram);
  a->count++;
}
