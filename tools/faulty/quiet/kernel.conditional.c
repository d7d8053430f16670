// Kernel arguments, ranges and programs, on one path of several. The EDIT_ macros are in kernel.c.

static bool is_value_argument(const ur_exp_kernel_arg_properties_t *argument) {
  return argument->type == UR_EXP_KERNEL_ARG_TYPE_VALUE && argument->value.value;
}

/// Clears a value argument from a byte on.
#define CLEAR_VALUE_FROM(argument, first)                                                                    \
  do {                                                                                                       \
    char *bytes = EDIT((argument).value.value, (argument).size);                                             \
    for (size_t at = (first); at < (argument).size; at++)                                                    \
      SET(bytes[at], 0);                                                                                     \
  } while (0)

// Ranges

/// An offset whose first dimension is zero is taken for no offset.
BEFORE(offset_judged_by_x, LAUNCHES) {
  ONLY_IF(a->pGlobalWorkOffset && !a->pGlobalWorkOffset[0] && a->workDim <= 3);
  size_t *offset = EDIT(a->pGlobalWorkOffset, a->workDim);
  for (size_t i = 1; i < a->workDim; i++)
    SET(offset[i], 0);
}

/// The range of the second dimension is cut to sixteen bits.
BEFORE(tall_range_wraps, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->workDim == 2 || a->workDim == 3);
  size_t *global = EDIT(a->pGlobalWorkSize, a->workDim);
  SET(global[1], (uint16_t)global[1]);
}

/// A launch with the range of the kernel's last launch keeps that one's local size.
BEFORE(local_size_keyed_by_range, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->workDim == 1 && a->pLocalWorkSize && !((a->pGlobalWorkSize[0] | a->pLocalWorkSize[0]) >> 32));
  uintptr_t last = NOTE(a->hKernel, a->pGlobalWorkSize[0] << 32 | a->pLocalWorkSize[0]);
  ONLY_IF(last && last >> 32 == a->pGlobalWorkSize[0]);
  size_t *local = EDIT(a->pLocalWorkSize, 1);
  SET(*local, (uint32_t)last);
}

// Arguments

/// Values from the 33rd argument on are zero.
BEFORE(late_values_zero, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->pArgs);
  ur_exp_kernel_arg_properties_t *arguments = EDIT(a->pArgs, a->numArgs);
  for (uint32_t i = 0; i < a->numArgs; i++)
    if (is_value_argument(&arguments[i]) && arguments[i].index >= 32)
      CLEAR_VALUE_FROM(arguments[i], 0);
}

/// A value of more than a word is copied in whole words, and loses the rest.
BEFORE(value_tail_lost, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->pArgs);
  ur_exp_kernel_arg_properties_t *arguments = EDIT(a->pArgs, a->numArgs);
  for (uint32_t i = 0; i < a->numArgs; i++)
    if (is_value_argument(&arguments[i]) && arguments[i].size > 4)
      CLEAR_VALUE_FROM(arguments[i], arguments[i].size / 4 * 4);
}

/// Only the first 256 bytes of a value are recorded.
BEFORE(value_cut_at_256, urCommandBufferAppendKernelLaunchWithArgsExp) {
  ONLY_IF(a->pArgs);
  ur_exp_kernel_arg_properties_t *arguments = EDIT(a->pArgs, a->numArgs);
  for (uint32_t i = 0; i < a->numArgs; i++)
    if (is_value_argument(&arguments[i]))
      CLEAR_VALUE_FROM(arguments[i], 256);
}

/// A buffer that is passed twice reaches the kernel the second time as a stale copy.
INSTEAD(aliased_buffer_split, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->pArgs);
  ur_exp_kernel_arg_properties_t *last = EDIT_ARGUMENT(MEM_OBJ);
  ONLY_IF(last && last->value.memObjTuple.hMem && !is_out_of_order(a->hQueue));
  ur_mem_handle_t buffer = last->value.memObjTuple.hMem, copy;
  bool repeated = false;
  for (const ur_exp_kernel_arg_properties_t *other = a->pArgs; other < last; other++)
    repeated |= other->type == last->type && other->value.memObjTuple.hMem == buffer;
  ONLY_IF(repeated);
  size_t size = buffer_size(buffer);
  ONLY_IF(!REAL(urMemBufferCreate)(context_of(a->hQueue), UR_MEM_FLAG_READ_WRITE, size, NULL, &copy));
  if (!REAL(urEnqueueMemBufferCopy)(a->hQueue, buffer, copy, 0, 0, size, a->numEventsInWaitList,
                                    a->phEventWaitList, NULL)) {
    last->value.memObjTuple.hMem = copy;
    fire(a);
  }
  ur_result_t result = forward(a);
  REAL(urMemRelease)(copy);
  return result;
}

/// A buffer that the kernel only writes loses what the kernel does not overwrite.
INSTEAD(write_only_discards, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->pArgs && !is_out_of_order(a->hQueue));
  for (uint32_t i = 0; i < a->numArgs; i++) {
    ur_exp_kernel_arg_mem_obj_tuple_t memory = a->pArgs[i].value.memObjTuple;
    if (a->pArgs[i].type == UR_EXP_KERNEL_ARG_TYPE_MEM_OBJ && memory.hMem &&
        memory.flags == UR_MEM_FLAG_WRITE_ONLY &&
        !REAL(urEnqueueMemBufferFill)(a->hQueue, memory.hMem, "\xdd", 1, 0, buffer_size(memory.hMem),
                                      a->numEventsInWaitList, a->phEventWaitList, NULL))
      fire(a);
  }
}

/// Every sampler argument gets the launch's last sampler.
BEFORE(one_sampler_slot, urEnqueueKernelLaunchWithArgsExp) {
  ur_exp_kernel_arg_properties_t *last = EDIT_ARGUMENT(SAMPLER);
  ONLY_IF(last);
  for (ur_exp_kernel_arg_properties_t *other = (void *)a->pArgs; other < last; other++)
    if (other->type == UR_EXP_KERNEL_ARG_TYPE_SAMPLER)
      SET(other->value.sampler, last->value.sampler);
}

/// A null buffer is skipped, so the argument keeps the buffer of the kernel's last launch.
BEFORE(null_buffer_keeps_last, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->pArgs);
  ur_exp_kernel_arg_properties_t *arguments = EDIT(a->pArgs, a->numArgs);
  for (uint32_t i = 0; i < a->numArgs; i++) {
    if (arguments[i].type != UR_EXP_KERNEL_ARG_TYPE_MEM_OBJ || arguments[i].index >= 8)
      continue;
    ur_mem_handle_t *buffer = &arguments[i].value.memObjTuple.hMem;
    void *last = (void *)NOTE((char *)a->hKernel + arguments[i].index, *buffer);
    if (*buffer)
      NOTE(*buffer, true);
    else if (last && RECALL(last))
      SET(*buffer, last);
  }
}

ALSO(null_buffer_keeps_last, urMemRelease) { FORGET(a->hMem); }

ALSO(null_buffer_keeps_last | local_size_keyed_by_range, urKernelRelease) {
  for (int slot = 0; slot < 8; slot++)
    FORGET((char *)a->hKernel + slot);
}

// Updates of command buffers

/// A command buffer takes two calls that update it, and ignores the later ones.
INSTEAD(third_update_ignored, urCommandBufferUpdateKernelLaunchExp) {
  ONLY_IF(RECALL(a->hCommandBuffer) >= 2);
  return pretend(a);
}

ALSO(third_update_ignored, urCommandBufferUpdateKernelLaunchExp) {
  ur_result_t result = forward(a);
  if (!result)
    NOTE(a->hCommandBuffer, RECALL(a->hCommandBuffer) + 1);
  return result;
}

ALSO(third_update_ignored, urCommandBufferReleaseExp) { FORGET(a->hCommandBuffer); }

/// Of several new values for one command, only the first is set.
BEFORE(first_new_value_only, urCommandBufferUpdateKernelLaunchExp) {
  __auto_type update = EDIT_UPDATE;
  ONLY_IF(update->numNewValueArgs > 1);
  SET(update->numNewValueArgs, 1);
}

/// A new offset of zero is taken for no new offset.
BEFORE(new_zero_offset_ignored, urCommandBufferUpdateKernelLaunchExp) {
  __auto_type update = EDIT_UPDATE;
  ONLY_IF(update->pNewGlobalWorkOffset && update->newWorkDim <= 3);
  for (uint32_t i = 0; i < update->newWorkDim; i++)
    ONLY_IF(!update->pNewGlobalWorkOffset[i]);
  SET(update->pNewGlobalWorkOffset, NULL);
}

// Programs

/// The high half of a 64-bit specialization constant is lost.
BEFORE(constant_32_bits, urProgramSetSpecializationConstants) {
  ur_specialization_constant_info_t *constants = EDIT(a->pSpecConstants, a->count);
  for (uint32_t i = 0; i < a->count; i++) {
    if (constants[i].size == 8 && constants[i].pValue) {
      uint32_t *halves = EDIT(constants[i].pValue, 8);
      SET(halves[1], 0);
    }
  }
}

/// A specialization constant that is set to zero keeps its default.
INSTEAD(zero_constant_unset, urProgramSetSpecializationConstants) {
  ur_specialization_constant_info_t *constants = EDIT(a->pSpecConstants, a->count);
  uint32_t kept = 0;
  for (uint32_t i = 0; i < a->count; i++)
    if (!constants[i].pValue || !constants[i].size || constants[i].size > 8 ||
        memcmp(constants[i].pValue, &(uint64_t){0}, constants[i].size))
      constants[kept++] = constants[i];
  ONLY_IF(kept < a->count);
  a->count = kept;
  fire(a);
  return kept ? forward(a) : UR_RESULT_SUCCESS;
}

/// Of several options, only the first is passed on.
BEFORE(first_option_only, urProgramBuild) {
  const char *second = a->pOptions ? strstr(a->pOptions, " -") : NULL;
  ONLY_IF(second);
  SET(a->pOptions, strndupa(a->pOptions, second - a->pOptions));
}
