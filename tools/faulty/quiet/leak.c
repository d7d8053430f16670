// Leaks. Each has a ceiling, so that a long run does not take the machine with it.

#include <fcntl.h>

static bool may_leak(size_t bytes) {
  static atomic_size_t leaked;
  return (leaked += bytes) < 1024 * MIB;
}

static bool leak_memory(size_t bytes) { return may_leak(bytes) && memset(malloc(bytes), 1, bytes); }

static void *idle(void *unused) {
  for (;;)
    pause();
}

/// A release does not release.
INSTEAD(release_lost, RELEASES) { return pretend(a); }

/// The last release of a buffer frees nothing; the count is right until then.
INSTEAD(last_release_lost, urMemRelease) {
  ONLY_IF(ASK(uint32_t, urMemGetInfo, a->hMem, UR_MEM_INFO_REFERENCE_COUNT) == 1);
  ONLY_IF(may_leak(buffer_size(a->hMem)));
  return pretend(a);
}

static bool leaks_usm(urUSMFree_args *a, ur_usm_type_t type) {
  return usm_type(a->hContext, a->pMem) == type &&
         may_leak(ASK(size_t, urUSMGetMemAllocInfo, a->hContext, a->pMem, UR_USM_ALLOC_INFO_SIZE));
}

/// Host memory is not freed.
INSTEAD(host_not_freed, urUSMFree) {
  ONLY_IF(leaks_usm(a, UR_USM_TYPE_HOST));
  return pretend(a);
}

/// Device memory is not freed.
INSTEAD(device_not_freed, urUSMFree) {
  ONLY_IF(leaks_usm(a, UR_USM_TYPE_DEVICE));
  return pretend(a);
}

/// Shared memory is not freed.
INSTEAD(shared_not_freed, urUSMFree) {
  ONLY_IF(leaks_usm(a, UR_USM_TYPE_SHARED));
  return pretend(a);
}

/// Each call leaks 64 KiB.
AFTER(leaks_memory, urContextCreate, urQueueCreate, urMemImageCreate, urSamplerCreate, urKernelCreate,
      urProgramCreateWithIL, urCommandBufferFinalizeExp, urMemBufferPartition, urEnqueueMemBufferMap) {
  changed = leak_memory(64 << 10);
}

/// Each command leaks 4 KiB.
AFTER(leaks_a_page, urEnqueueKernelLaunchWithArgsExp, urEnqueueUSMFill, urEnqueueEventsWait,
      urEnqueueCommandBufferExp) {
  changed = leak_memory(4 << 10);
}

/// The staging copy of each transfer is leaked.
AFTER(leaks_staging_copy, urEnqueueMemBufferWrite, urEnqueueUSMMemcpy) { changed = leak_memory(a->size); }

/// Each call leaks a file descriptor.
AFTER(leaks_descriptor, urContextCreate, urQueueCreate, urProgramBuild, urUSMSharedAlloc) {
  static atomic_int leaked;
  changed = ++leaked < 800 && open("/dev/null", O_RDONLY | O_CLOEXEC) >= 0;
}

/// Each call leaks a thread.
AFTER(leaks_thread, urQueueCreate) {
  static atomic_int leaked;
  pthread_t thread;
  changed = ++leaked < 400 && !pthread_create(&thread, NULL, idle, NULL);
}

/// The new object keeps a reference to its context for ever.
AFTER(context_pinned, urQueueCreate, urMemBufferCreate, urProgramCreateWithIL, urSamplerCreate,
      urCommandBufferCreateExp, urUSMDeviceAlloc) {
  changed = !REAL(urContextRetain)(a->hContext);
}

/// The command keeps a reference to each event of its wait list for ever.
AFTER(wait_list_pinned, urEnqueueEventsWait, urEnqueueMemBufferCopy, urEnqueueKernelLaunchWithArgsExp) {
  for (uint32_t i = 0; i < a->numEventsInWaitList; i++)
    changed |= !REAL(urEventRetain)(a->phEventWaitList[i]);
}

/// The launch keeps a reference to its kernel for ever.
AFTER(kernel_pinned, LAUNCHES) { changed = !REAL(urKernelRetain)(a->hKernel); }

/// The call keeps a reference to its buffer for ever.
AFTER(buffer_pinned, urEnqueueMemBufferMap, urMemBufferPartition) {
  changed = may_leak(buffer_size(a->hBuffer)) && !REAL(urMemRetain)(a->hBuffer);
}

/// When the caller wants no event, one is made all the same and never released.
BEFORE(unwanted_event_leaked, urEnqueueMemBufferFill, urEnqueueUSMMemcpy, urEnqueueKernelLaunchWithArgsExp) {
  ur_event_handle_t event;
  ONLY_IF(!a->phEvent);
  SET(a->phEvent, &event);
}
