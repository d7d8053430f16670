// Several devices. Sub-devices count, so most of these show on one CPU that can be partitioned.

enum { MOST_DEVICES = 256 };

static ur_device_handle_t parent_of(ur_device_handle_t device) {
  return ASK(ur_device_handle_t, urDeviceGetInfo, device, UR_DEVICE_INFO_PARENT_DEVICE);
}

static ur_device_handle_t first_of_context(ur_context_handle_t context) {
  ur_device_handle_t devices[MOST_DEVICES] = {NULL};
  REAL(urContextGetInfo)(context, UR_CONTEXT_INFO_DEVICES, sizeof devices, devices, NULL);
  return devices[0];
}

static ur_device_handle_t first_of_platform(ur_device_handle_t device) {
  ur_platform_handle_t platform = ASK(ur_platform_handle_t, urDeviceGetInfo, device, UR_DEVICE_INFO_PLATFORM);
  ur_device_handle_t first = NULL;
  REAL(urDeviceGet)(platform, UR_DEVICE_TYPE_ALL, 1, &first, NULL);
  return first;
}

static bool is_second_root(ur_device_handle_t device) {
  return !parent_of(device) && device != first_of_platform(device);
}

static bool is_second_of_context(ur_queue_handle_t queue) {
  return device_of(queue) != first_of_context(context_of(queue));
}

/// The context's first device is used in place of the one that was named.
BEFORE(first_device_used, urQueueCreate, urUSMDeviceAlloc, urUSMSharedAlloc) {
  ONLY_IF(a->hDevice);
  SET(a->hDevice, first_of_context(a->hContext));
}

/// A context leaves out the last of several devices.
BEFORE(last_device_dropped, urContextCreate) {
  ONLY_IF(a->DeviceCount > 1);
  SET(a->DeviceCount, a->DeviceCount - 1);
}

/// A program is made for the first of several devices only.
BEFORE(first_device_only, urProgramCreateWithBinary) { SET(a->numDevices, 1); }

/// A list of devices repeats its first.
ANSWER(first_device_repeated, UR_CONTEXT_INFO_DEVICES, UR_PROGRAM_INFO_DEVICES) {
  value[count - 1] = value[0];
}

/// There is said to be one device.
ANSWER(always_one, UR_CONTEXT_INFO_NUM_DEVICES, UR_PROGRAM_INFO_NUM_DEVICES) { *value = 1; }

/// Only the first device's binary has a size.
ANSWER(later_binaries_empty, UR_PROGRAM_INFO_BINARY_SIZES) {
  for (size_t i = 1; i < count; i++)
    value[i] = 0;
}

/// On any device of a context but the first, a transfer is one byte short.
BEFORE(short_on_second_device, urEnqueueMemBufferRead, urEnqueueMemBufferWrite, urEnqueueUSMMemcpy) {
  ONLY_IF(a->size > 1 && is_second_of_context(a->hQueue));
  SET(a->size, a->size - 1);
}

/// On any device of a context but the first, the wait list is ignored.
BEFORE(second_device_does_not_wait, urEnqueueMemBufferCopy, urEnqueueMemBufferRead, urEnqueueEventsWait,
       urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(any_pending(a->phEventWaitList, a->numEventsInWaitList) && is_second_of_context(a->hQueue));
  SET(a->numEventsInWaitList, 0);
  a->phEventWaitList = NULL;
}

/// A buffer does not follow its data: a read on another device than the last writer's gives zeros.
AFTER(buffer_not_migrated, urEnqueueMemBufferRead) {
  uintptr_t writer = RECALL(a->hBuffer);
  ONLY_IF(a->blockingRead && writer && writer != (uintptr_t)device_of(a->hQueue));
  memset(a->pDst, 0, a->size);
  changed = true;
}

ALSO(buffer_not_migrated, urEnqueueMemBufferWrite, urEnqueueMemBufferFill) {
  NOTE(a->hBuffer, device_of(a->hQueue));
}

ALSO(buffer_not_migrated, urEnqueueKernelLaunchWithArgsExp) {
  for (uint32_t i = 0; i < a->numArgs; i++)
    if (a->pArgs[i].type == UR_EXP_KERNEL_ARG_TYPE_MEM_OBJ)
      NOTE(a->pArgs[i].value.memObjTuple.hMem, device_of(a->hQueue));
}

ALSO(buffer_not_migrated, urMemRelease) { FORGET(a->hMem); }

/// A copy between the memories of two devices is one byte short.
BEFORE(peer_copy_short, urEnqueueUSMMemcpy) {
  ur_context_handle_t context = context_of(a->hQueue);
  uintptr_t from = RECALL(ASK(void *, urUSMGetMemAllocInfo, context, a->pSrc, UR_USM_ALLOC_INFO_BASE_PTR));
  uintptr_t to = RECALL(ASK(void *, urUSMGetMemAllocInfo, context, a->pDst, UR_USM_ALLOC_INFO_BASE_PTR));
  ONLY_IF(from && to && from != to);
  SET(a->size, a->size - 1);
}

ALSO(peer_copy_short, urUSMDeviceAlloc) {
  ur_result_t result = forward(a);
  if (!result)
    NOTE(*a->ppMem, a->hDevice);
  return result;
}

ALSO(peer_copy_short, urUSMFree) { FORGET(a->pMem); }

/// On a sub-device, a launch does nothing.
INSTEAD(sub_device_idle, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(parent_of(device_of(a->hQueue)));
  fire(a);
  return REAL(urEnqueueEventsWait)(a->hQueue, a->numEventsInWaitList, a->phEventWaitList, a->phEvent);
}

/// A sub-device answers as its parent.
BEFORE(sub_device_as_parent, UR_DEVICE_INFO_MAX_COMPUTE_UNITS, UR_DEVICE_INFO_PARTITION_TYPE,
       urDeviceGetNativeHandle) {
  ONLY_IF(parent_of(a->hDevice));
  SET(a->hDevice, parent_of(a->hDevice));
}

/// A queue on a sub-device names the parent.
ANSWER(parent_for_sub_device, UR_QUEUE_INFO_DEVICE) {
  *value = parent_of(*value) ? parent_of(*value) : *value;
}

/// A partition gives its first sub-device twice.
AFTER(sub_device_repeated, urDevicePartition) {
  uint32_t count = 0;
  REAL(urDevicePartition)(a->hDevice, a->pProperties, 0, NULL, &count);
  ONLY_IF(a->phSubDevices && a->NumDevices > 1 && count > 1);
  REAL(urDeviceRelease)(a->phSubDevices[1]);
  REAL(urDeviceRetain)(a->phSubDevices[0]);
  SET(a->phSubDevices[1], a->phSubDevices[0]);
}

/// A platform lists its first device twice. Needs two devices.
AFTER(root_device_repeated, urDeviceGet) {
  uint32_t count = 0;
  REAL(urDeviceGet)(a->hPlatform, a->DeviceType, 0, NULL, &count);
  ONLY_IF(a->phDevices && a->NumEntries > 1 && count > 1);
  SET(a->phDevices[1], a->phDevices[0]);
}

/// Asked for one device, a platform writes two. Needs two devices.
BEFORE(room_ignored, urDeviceGet) {
  uint32_t count = 0;
  REAL(urDeviceGet)(a->hPlatform, a->DeviceType, 0, NULL, &count);
  ONLY_IF(a->phDevices && a->NumEntries < count);
  SET(a->NumEntries, a->NumEntries + 1);
}

/// Every device gives the first one's native handle. Needs two devices.
BEFORE(first_native_device, urDeviceGetNativeHandle) {
  ONLY_IF(is_second_root(a->hDevice));
  SET(a->hDevice, first_of_platform(a->hDevice));
}

/// On a platform's second device, the last repeat of a fill is left out. Needs two devices.
BEFORE(short_on_second_root, urEnqueueMemBufferFill, urEnqueueUSMFill) {
  ONLY_IF(a->size > a->patternSize && is_second_root(device_of(a->hQueue)));
  SET(a->size, a->size - a->patternSize);
}
