// Wrong answers, for some objects only.

/// A sub-buffer's size is what remains of its parent from its origin.
ANSWER(sub_buffer_size_to_end, UR_MEM_INFO_SIZE) {
  ONLY_IF(RECALL(a->hMemory));
  *value = RECALL(a->hMemory);
}

ALSO(sub_buffer_size_to_end, urMemBufferPartition) {
  ur_result_t result = forward(a);
  if (!result)
    NOTE(*a->phMem, buffer_size(a->hBuffer) - a->pRegion->origin);
  return result;
}

ALSO(sub_buffer_size_to_end, urMemRelease) { FORGET(a->hMem); }

/// The last byte of an allocation is said not to be USM.
ANSWER(last_byte_foreign, UR_USM_ALLOC_INFO_TYPE) {
  char *base = usm_base(a->hContext, a->pMem);
  size_t length = ASK(size_t, urUSMGetMemAllocInfo, a->hContext, a->pMem, UR_USM_ALLOC_INFO_SIZE);
  ONLY_IF(base && length > 1 && a->pMem == base + length - 1);
  *value = UR_USM_TYPE_UNKNOWN;
}

/// The size of an allocation of four gigabytes or more is cut to 32 bits.
ANSWER(huge_size_wraps, UR_USM_ALLOC_INFO_SIZE) { *value = (uint32_t)*value; }

/// A queue that profiles forgets that it is out of order.
ANSWER(second_flag_lost, UR_QUEUE_INFO_FLAGS) {
  ONLY_IF(*value & UR_QUEUE_FLAG_PROFILING_ENABLE);
  *value &= ~UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE;
}

/// A wait for one event of another queue names that queue as its own.
AFTER(wait_names_other_queue, urEnqueueEventsWait) {
  ONLY_IF(a->phEvent && a->numEventsInWaitList == 1 && RECALL(a->phEventWaitList[0]));
  NOTE((char *)*a->phEvent + 1, RECALL(a->phEventWaitList[0]));
}

ALSO(wait_names_other_queue, ENQUEUES) {
  ur_result_t result = forward(a);
  if (!result && a->phEvent)
    NOTE(*a->phEvent, a->hQueue);
  return result;
}

ALSO(wait_names_other_queue, UR_EVENT_INFO_COMMAND_QUEUE) {
  ur_result_t result = forward(a);
  ur_queue_handle_t *queue = a->pPropValue, other = (void *)RECALL((char *)a->hEvent + 1);
  if (result || !queue || !other || *queue == other)
    return result;
  *queue = other;
  return pretend(a);
}

ALSO(wait_names_other_queue, urEventRelease) {
  FORGET(a->hEvent);
  FORGET((char *)a->hEvent + 1);
}

/// A kernel's name is cut after 127 characters.
ANSWER(long_name_cut, UR_KERNEL_INFO_FUNCTION_NAME) {
  ONLY_IF(count > 128);
  value[127] = 0;
}

/// Every kernel of a program gives the answer of the first one that was asked.
ANSWER(cached_per_program, UR_KERNEL_INFO_NUM_ARGS) {
  ur_program_handle_t program = ASK(ur_program_handle_t, urKernelGetInfo, a->hKernel, UR_KERNEL_INFO_PROGRAM);
  if (!RECALL(program))
    NOTE(program, *value + 1);
  *value = RECALL(program) - 1;
}

ALSO(cached_per_program, PARENT_CREATES) {
  ur_result_t result = forward(a);
  if (!result)
    FORGET(*a->$created);
  return result;
}

/// An array of one-dimensional images has no layers.
ANSWER(line_array_has_no_layers, UR_IMAGE_INFO_ARRAY_SIZE) {
  ONLY_IF(RECALL(a->hMemory));
  *value = 0;
}

ALSO(line_array_has_no_layers, urMemImageCreate) {
  ur_result_t result = forward(a);
  if (!result)
    NOTE(*a->phMem, a->pImageDesc->type == UR_MEM_TYPE_IMAGE1D_ARRAY);
  return result;
}
