// Races. Each strikes only when two threads are inside the entry point at once.

/// Whether another thread is in this hook now. Once two threads have called, it lingers to widen the window.
static bool overlaps(void) {
  static atomic_int inside;
  static _Atomic pthread_t last_thread;
  static atomic_int linger;
  pthread_t previous = atomic_exchange(&last_thread, pthread_self());
  if (previous && previous != pthread_self())
    linger = 64;
  bool late = inside++ > 0;
  if (linger > 0 && linger--)
    usleep(100);
  inside--;
  return late;
}

/// The count is not atomic: one of two overlapping retains is lost.
INSTEAD(racing_retain_lost, urAdapterRetain, urContextRetain, urMemRetain, urQueueRetain, urEventRetain,
        urProgramRetain, urKernelRetain) {
  ONLY_IF(overlaps());
  return pretend(a);
}

/// The count is not atomic: one of two overlapping releases is lost.
INSTEAD(racing_release_lost, urAdapterRelease, urContextRelease, urSamplerRelease) {
  ONLY_IF(overlaps());
  return pretend(a);
}

/// One of two overlapping commands is lost.
INSTEAD(racing_command_lost, urEnqueueKernelLaunchWithArgsExp, urEnqueueUSMMemcpy, urEnqueueMemBufferWrite,
        urEnqueueUSMFill) {
  ONLY_IF(overlaps());
  fire(a);
  return REAL(urEnqueueEventsWait)(a->hQueue, a->numEventsInWaitList, a->phEventWaitList, a->phEvent);
}

/// Answers pass through one static buffer: an overlapping query reads zeros.
AFTER(racing_query_torn, urDeviceGetInfo, urPlatformGetInfo, urContextGetInfo, urAdapterGetInfo) {
  ONLY_IF(a->pPropValue && overlaps());
  SET(*(char *)a->pPropValue, 0);
}

/// A list is filled on first use without a lock: an overlapping call finds it empty.
AFTER(racing_devices_empty, urDeviceGet) {
  ONLY_IF(a->pNumDevices && overlaps());
  SET(*a->pNumDevices, 0);
}

/// Overlapping calls fail.
INSTEAD(racing_call_fails, urContextCreate, urKernelCreate, urProgramBuild, urUSMDeviceAlloc, urAdapterGet) {
  ONLY_IF(overlaps());
  fire(a);
  return UR_RESULT_ERROR_OUT_OF_RESOURCES;
}

/// Finishing waits only for what the calling thread has enqueued.
INSTEAD(finish_is_per_thread, urQueueFinish) {
  uintptr_t enqueuer = RECALL(a->hQueue);
  ONLY_IF(enqueuer && enqueuer != (uintptr_t)pthread_self());
  return pretend(a);
}

ALSO(finish_is_per_thread, ENQUEUES) { NOTE(a->hQueue, pthread_self()); }

/// The native context is current only in the thread that made it.
INSTEAD(context_is_per_thread, urMemBufferCreate, urUSMHostAlloc, urQueueCreate) {
  uintptr_t creator = RECALL(a->hContext);
  ONLY_IF(creator && creator != (uintptr_t)pthread_self());
  fire(a);
  return UR_RESULT_ERROR_INVALID_CONTEXT;
}

ALSO(context_is_per_thread, urContextCreate) {
  ur_result_t result = forward(a);
  if (!result)
    NOTE(*a->phContext, pthread_self());
  return result;
}
