// Queries: size, type, value, status.

// Sizes and shapes

/// The size of a string leaves out its terminator.
AFTER(size_without_terminator, UR_PLATFORM_INFO_VERSION, UR_DEVICE_INFO_DRIVER_VERSION,
      UR_KERNEL_INFO_FUNCTION_NAME, UR_PROGRAM_BUILD_INFO_OPTIONS, UR_LOADER_CONFIG_INFO_AVAILABLE_LAYERS) {
  ONLY_IF(a->pPropSizeRet && a->pPropValue && *a->pPropSizeRet > 1);
  SET(*a->pPropSizeRet, *a->pPropSizeRet - 1);
}

/// The terminator of a string is not written.
INSTEAD(terminator_unwritten, UR_PLATFORM_INFO_VENDOR_NAME, UR_DEVICE_INFO_IL_VERSION,
        UR_DEVICE_INFO_BUILT_IN_KERNELS, UR_PROGRAM_INFO_KERNEL_NAMES, UR_PROGRAM_BUILD_INFO_LOG,
        UR_KERNEL_INFO_ATTRIBUTES) {
  ONLY_IF(a->pPropValue);
  char *text = a->pPropValue, *before = memcpy(malloc(a->propSize), text, a->propSize);
  ur_result_t result = forward(a);
  size_t length = strnlen(text, a->propSize);
  if (!result && length < a->propSize && (text[length] = before[length]))
    fire(a);
  free(before);
  return result;
}

/// A string's size counts one byte beyond its terminator.
AFTER(size_beyond_terminator, UR_DEVICE_INFO_VENDOR, UR_PLATFORM_INFO_PROFILE) {
  ONLY_IF(a->pPropSizeRet);
  ONLY_IF(!a->pPropValue || a->propSize > *a->pPropSizeRet);
  SET(*a->pPropSizeRet, *a->pPropSizeRet + 1);
}

/// The size is given as that of another integer type.
AFTER(size_of_wrong_type, UR_DEVICE_INFO_ENDIAN_LITTLE, UR_DEVICE_INFO_MAX_NUM_SUB_GROUPS,
      UR_DEVICE_INFO_PRINTF_BUFFER_SIZE, UR_CONTEXT_INFO_USM_FILL2D_SUPPORT, UR_KERNEL_INFO_NUM_ARGS,
      UR_SAMPLER_INFO_NORMALIZED_COORDS, UR_IMAGE_INFO_NUM_SAMPLES, UR_ADAPTER_INFO_VERSION) {
  ONLY_IF(a->pPropSizeRet);
  SET(*a->pPropSizeRet, sizeof($type) == 4 ? 8 : 4);
}

/// An array's size is given in elements.
AFTER(size_in_elements, UR_DEVICE_INFO_SUB_GROUP_SIZES_INTEL, UR_PROGRAM_INFO_BINARY_SIZES) {
  ONLY_IF(a->pPropSizeRet && a->pPropValue);
  SET(*a->pPropSizeRet, *a->pPropSizeRet / sizeof($type));
}

/// With a roomy buffer, the buffer's size comes back in place of the answer's.
AFTER(size_echoes_buffer, urPlatformGetInfo, urDeviceGetInfo, urContextGetInfo, urQueueGetInfo,
      urProgramGetInfo, urKernelGetInfo) {
  ONLY_IF(a->pPropSizeRet && a->pPropValue);
  SET(*a->pPropSizeRet, a->propSize);
}

/// A buffer larger than the answer is refused.
AFTER(roomy_buffer_refused, UR_DEVICE_INFO_ATOMIC_64, UR_CONTEXT_INFO_NUM_DEVICES, UR_ADAPTER_INFO_BACKEND) {
  ONLY_IF(a->pPropValue && a->propSize > sizeof($type));
  SET(result, UR_RESULT_ERROR_INVALID_SIZE);
}

/// The answer is stored as a wider type, one byte past its end.
AFTER(overrun, UR_DEVICE_INFO_AVAILABLE, UR_QUEUE_INFO_FLAGS, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS,
      UR_USM_ALLOC_INFO_TYPE, UR_PROGRAM_BUILD_INFO_BINARY_TYPE,
      UR_KERNEL_SUB_GROUP_INFO_MAX_SUB_GROUP_SIZE) {
  ONLY_IF(a->pPropValue);
  SET(((char *)a->pPropValue)[sizeof($type)], 0);
}

/// Only the low half of a 64-bit answer is written.
INSTEAD(high_half_unwritten, UR_DEVICE_INFO_GLOBAL_MEM_CACHE_SIZE, UR_DEVICE_INFO_MAX_PARAMETER_SIZE,
        UR_MEM_INFO_SIZE, UR_KERNEL_GROUP_INFO_PRIVATE_MEM_SIZE, UR_IMAGE_INFO_SLICE_PITCH) {
  ONLY_IF(a->pPropValue && a->propSize >= 8);
  uint32_t *high = (uint32_t *)a->pPropValue + 1, before = *high;
  ur_result_t result = forward(a);
  if (*high != before)
    fire(a);
  *high = before;
  return result;
}

/// A query that is not optional is said to be unsupported.
INSTEAD(required_query_unsupported, UR_DEVICE_INFO_PREFERRED_INTEROP_USER_SYNC, UR_QUEUE_INFO_REFERENCE_COUNT,
        UR_KERNEL_GROUP_INFO_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, UR_USM_ALLOC_INFO_BASE_PTR) {
  fire(a);
  return UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
}

/// An optional query that is missing gives the code for an unknown one.
ON_ERROR(unsupported_as_invalid, urDeviceGetInfo, urKernelGetInfo) {
  ONLY_IF(result == UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION);
  SET(result, UR_RESULT_ERROR_INVALID_ENUMERATION);
}

// Values

/// The answer is one too many.
ANSWER(one_more, UR_DEVICE_INFO_MAX_COMPUTE_UNITS, UR_DEVICE_INFO_VENDOR_ID, UR_CONTEXT_INFO_NUM_DEVICES,
       UR_DEVICE_INFO_PARTITION_MAX_SUB_DEVICES, UR_PROGRAM_INFO_NUM_KERNELS, UR_PROGRAM_INFO_NUM_DEVICES,
       UR_KERNEL_INFO_NUM_ARGS, UR_ADAPTER_INFO_REFERENCE_COUNT, UR_MEM_INFO_REFERENCE_COUNT) {
  *value += 1;
}

/// A limit is twice what the device can do.
ANSWER(doubled, UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE, UR_DEVICE_INFO_LOCAL_MEM_SIZE,
       UR_DEVICE_INFO_IMAGE2D_MAX_WIDTH, UR_KERNEL_GROUP_INFO_WORK_GROUP_SIZE) {
  *value *= 2;
}

/// The answer is half of the truth.
ANSWER(halved, UR_DEVICE_INFO_ADDRESS_BITS, UR_DEVICE_INFO_GLOBAL_MEM_CACHELINE_SIZE,
       UR_DEVICE_INFO_NATIVE_VECTOR_WIDTH_INT, UR_DEVICE_INFO_MAX_CONSTANT_BUFFER_SIZE,
       UR_KERNEL_SUB_GROUP_INFO_MAX_SUB_GROUP_SIZE, UR_IMAGE_INFO_ELEMENT_SIZE) {
  *value /= 2;
}

/// The answer is always zero, false or null.
ANSWER(zero, UR_DEVICE_INFO_PROFILING_TIMER_RESOLUTION, UR_DEVICE_INFO_LINKER_AVAILABLE,
       UR_DEVICE_INFO_DOUBLE_FP_CONFIG, UR_DEVICE_INFO_PARENT_DEVICE, UR_KERNEL_GROUP_INFO_LOCAL_MEM_SIZE,
       UR_SAMPLER_INFO_NORMALIZED_COORDS, UR_USM_ALLOC_INFO_DEVICE, UR_IMAGE_INFO_DEPTH,
       UR_PLATFORM_INFO_ADAPTER, UR_EVENT_INFO_CONTEXT, UR_KERNEL_INFO_PROGRAM, UR_SAMPLER_INFO_CONTEXT) {
  *value = 0;
}

/// A capability that the device lacks is advertised.
ANSWER(advertised, UR_DEVICE_INFO_VIRTUAL_MEMORY_SUPPORT, UR_DEVICE_INFO_USM_POOL_SUPPORT,
       UR_DEVICE_INFO_TIMESTAMP_RECORDING_SUPPORT_EXP, UR_CONTEXT_INFO_USM_FILL2D_SUPPORT,
       UR_DEVICE_INFO_COMMAND_BUFFER_EVENT_SUPPORT_EXP, UR_DEVICE_INFO_KERNEL_SET_SPECIALIZATION_CONSTANTS) {
  *value = true;
}

/// The answer is cut to 32 bits.
ANSWER(cut_to_32_bits, UR_DEVICE_INFO_GLOBAL_MEM_SIZE) { *value = (uint32_t)*value; }

/// The alignment is in bytes, not bits.
ANSWER(bytes_for_bits, UR_DEVICE_INFO_MEM_BASE_ADDR_ALIGN) { *value /= 8; }

/// The size is rounded up, as an allocator would.
ANSWER(rounded_up, UR_MEM_INFO_SIZE) { *value = (*value + 63) / 64 * 64; }

/// The size is that of what lies behind the pointer, not of the allocation.
ANSWER(size_from_pointer, UR_USM_ALLOC_INFO_SIZE) {
  *value -=
      (char *)a->pMem - ASK(char *, urUSMGetMemAllocInfo, a->hContext, a->pMem, UR_USM_ALLOC_INFO_BASE_PTR);
}

/// An interior pointer is given as its own base.
ANSWER(interior_is_base, UR_USM_ALLOC_INFO_BASE_PTR) { *value = *value ? (void *)a->pMem : NULL; }

/// Shared memory is said to be host memory.
ANSWER(shared_as_host, UR_USM_ALLOC_INFO_TYPE) {
  *value = *value == UR_USM_TYPE_SHARED ? UR_USM_TYPE_HOST : *value;
}

/// A pointer that is not USM is said to be host USM.
ANSWER(foreign_as_host, UR_USM_ALLOC_INFO_TYPE) { *value = *value ? *value : UR_USM_TYPE_HOST; }

/// A set of flags has a bit that no flag names.
ANSWER(stray_bit, UR_DEVICE_INFO_SINGLE_FP_CONFIG, UR_DEVICE_INFO_ATOMIC_FENCE_SCOPE_CAPABILITIES) {
  *value |= 1 << 20;
}

/// The native API's constant is not translated.
ANSWER(native_constant, UR_SAMPLER_INFO_FILTER_MODE, UR_DEVICE_INFO_GLOBAL_MEM_CACHE_TYPE) {
  *value += 0x1140;
}

/// The backend is another adapter's.
ANSWER(other_backend, UR_ADAPTER_INFO_BACKEND, UR_PLATFORM_INFO_BACKEND) { *value = UR_BACKEND_NATIVE_CPU; }

/// The last of several values is zero.
ANSWER(last_value_zero, UR_DEVICE_INFO_MAX_WORK_ITEM_SIZES, UR_DEVICE_INFO_MAX_WORK_GROUPS_3D) {
  value[count - 1] = 0;
}

/// The first and the last dimension are swapped.
ANSWER(dimensions_reversed, UR_KERNEL_GROUP_INFO_COMPILE_WORK_GROUP_SIZE) {
  size_t first = value[0];
  value[0] = value[count - 1];
  value[count - 1] = first;
}

/// The last character of a string is wrong.
ANSWER(last_character_wrong, UR_DEVICE_INFO_NAME, UR_PLATFORM_INFO_NAME, UR_KERNEL_INFO_FUNCTION_NAME) {
  ONLY_IF(count > 2);
  value[count - 2] = '_';
}

/// A list is separated by commas, not semicolons.
ANSWER(commas, UR_PROGRAM_INFO_KERNEL_NAMES) {
  for (size_t i = 0; i < count; i++)
    value[i] = value[i] == ';' ? ',' : value[i];
}

/// The queue forgets that it profiles.
ANSWER(profiling_flag_lost, UR_QUEUE_INFO_FLAGS) { *value &= ~UR_QUEUE_FLAG_PROFILING_ENABLE; }

/// An image's height is its width.
ANSWER(width_for_height, UR_IMAGE_INFO_HEIGHT) {
  *value = *value ? ASK(size_t, urMemImageGetInfo, a->hMemory, UR_IMAGE_INFO_WIDTH) : 0;
}

/// The two clamping modes are confused.
ANSWER(clamps_confused, UR_SAMPLER_INFO_ADDRESSING_MODE) {
  ONLY_IF(*value == UR_SAMPLER_ADDRESSING_MODE_CLAMP);
  *value = UR_SAMPLER_ADDRESSING_MODE_CLAMP_TO_EDGE;
}

/// A compiled object is said to be executable.
ANSWER(object_as_executable, UR_PROGRAM_BUILD_INFO_BINARY_TYPE) {
  ONLY_IF(*value == UR_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
  *value = UR_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

/// A program that was never built is said to be built.
ANSWER(unbuilt_as_built, UR_PROGRAM_BUILD_INFO_STATUS) {
  ONLY_IF(*value == UR_PROGRAM_BUILD_STATUS_NONE);
  *value = UR_PROGRAM_BUILD_STATUS_SUCCESS;
}

/// The last byte of the program's IL is wrong.
ANSWER(last_byte_wrong, UR_PROGRAM_INFO_IL) { value[count - 1] ^= 1; }

/// The descriptor says that no command buffer is updatable.
ANSWER(not_updatable, UR_EXP_COMMAND_BUFFER_INFO_DESCRIPTOR) { value->isUpdatable = false; }

/// A command that still waits is said to be running.
ANSWER(waiting_as_running, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS) {
  ONLY_IF(*value == UR_EVENT_STATUS_QUEUED || *value == UR_EVENT_STATUS_SUBMITTED);
  *value = UR_EVENT_STATUS_RUNNING;
}

/// The first status that is read is kept for ever.
ANSWER(status_cached, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS) {
  if (!RECALL(a->hEvent))
    NOTE(a->hEvent, *value + 1);
  *value = RECALL(a->hEvent) - 1;
}

/// The queue is always said to be empty.
INSTEAD(always_empty, UR_QUEUE_INFO_EMPTY) {
  ur_bool_t *empty = a->pPropValue;
  ur_result_t result = forward(a);
  if (result || !empty || *empty)
    return result;
  *empty = true;
  return pretend(a);
}

/// The command's event has the type of a plain wait.
AFTER(wrong_command_type, urEnqueueMemBufferRead, urEnqueueMemBufferWriteRect, urEnqueueMemBufferCopyRect,
      urEnqueueMemBufferFill, urEnqueueMemImageCopy, urEnqueueMemBufferMap, urEnqueueMemUnmap,
      urEnqueueUSMMemcpy, urEnqueueEventsWaitWithBarrier, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->phEvent);
  NOTE(*a->phEvent, true);
}

ALSO(wrong_command_type, UR_EVENT_INFO_COMMAND_TYPE) {
  ONLY_IF(a->pPropValue && RECALL(a->hEvent) && !forward(a));
  *(ur_command_t *)a->pPropValue = UR_COMMAND_EVENTS_WAIT;
  return pretend(a);
}

ALSO(wrong_command_type | status_cached, urEventRelease) {
  if (is_last_event_reference(a->hEvent))
    FORGET(a->hEvent);
}

// Queries that are entry points of their own

/// Asking for one type of device finds them all.
BEFORE(type_ignored, urDeviceGet, urDeviceGetSelected) { SET(a->DeviceType, UR_DEVICE_TYPE_ALL); }

/// The API version is one behind the header's.
AFTER(stale_version, urPlatformGetApiVersion) { SET(*a->pVersion, *a->pVersion - 1); }

/// The first binary is chosen, whatever it is for.
AFTER(first_binary, urDeviceSelectBinary) { SET(*a->pSelectedBinary, 0); }

/// The count is one more than there are.
AFTER(count_one_more, urAdapterGet) {
  ONLY_IF(a->pNumAdapters && a->phAdapters);
  SET(*a->pNumAdapters, *a->pNumAdapters + 1);
}

/// The count is the room that the caller gave, not the number of platforms.
AFTER(count_echoes_room, urPlatformGet) {
  ONLY_IF(a->pNumPlatforms && a->phPlatforms);
  SET(*a->pNumPlatforms, a->NumEntries);
}
