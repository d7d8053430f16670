// Profiling, for some commands only.

/// An out-of-order queue that should profile has no stamps for its copies.
AFTER(unordered_copy_not_profiled, urEnqueueMemBufferCopy) {
  ONLY_IF(a->phEvent && is_out_of_order(a->hQueue));
  NOTE(*a->phEvent, true);
}

/// The slow path, for a pattern that is not a power of two, has no stamps.
AFTER(slow_fill_not_profiled, urEnqueueUSMFill) {
  ONLY_IF(a->phEvent && a->patternSize & (a->patternSize - 1));
  NOTE(*a->phEvent, true);
}

ALSO(unordered_copy_not_profiled | slow_fill_not_profiled, urEventGetProfilingInfo) {
  ONLY_IF(RECALL(a->hEvent) && !forward(a));
  fire(a);
  return UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE;
}

/// A copy with a wait list stamps its start before it waits.
AFTER(start_stamped_before_wait, urEnqueueUSMMemcpy) {
  ONLY_IF(a->phEvent && a->numEventsInWaitList);
  NOTE(*a->phEvent, true);
}

ALSO(start_stamped_before_wait, UR_PROFILING_INFO_COMMAND_START) {
  ONLY_IF(a->pPropValue && RECALL(a->hEvent) && !forward(a));
  *(uint64_t *)a->pPropValue = stamp(a->hEvent, UR_PROFILING_INFO_COMMAND_QUEUED);
  return pretend(a);
}

ALSO(start_stamped_before_wait, UR_PROFILING_INFO_COMMAND_SUBMIT) {
  if (RECALL(a->hEvent))
    a->propName = UR_PROFILING_INFO_COMMAND_QUEUED;
}

ALSO(unordered_copy_not_profiled | slow_fill_not_profiled | start_stamped_before_wait, urEventRelease) {
  FORGET(a->hEvent);
}

/// The stamps of a queue's events are gone once the queue is released.
INSTEAD(stamps_die_with_queue, urEventGetProfilingInfo) {
  void *queue = (void *)RECALL(a->hEvent);
  ONLY_IF(queue && RECALL(queue) == NO_OWNER && !forward(a));
  fire(a);
  return UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE;
}

ALSO(stamps_die_with_queue, ENQUEUES) {
  ur_result_t result = forward(a);
  if (!result && a->phEvent)
    NOTE(*a->phEvent, a->hQueue);
  return result;
}

ALSO(stamps_die_with_queue, urQueueCreate, urQueueCreateWithNativeHandle) {
  ur_result_t result = forward(a);
  if (!result)
    NOTE(*a->phQueue, NO_OWNER + 1);
  return result;
}

ALSO(stamps_die_with_queue, urQueueRetain) { NOTE(a->hQueue, RECALL(a->hQueue) + 1); }

ALSO(stamps_die_with_queue, urQueueRelease) { NOTE(a->hQueue, RECALL(a->hQueue) - 1); }

ALSO(stamps_die_with_queue, urEventRelease) { FORGET(a->hEvent); }

/// The device's time is in microseconds when it is asked for alone.
AFTER(lone_device_time_unscaled, urDeviceGetGlobalTimestamps) {
  ONLY_IF(a->pDeviceTimestamp && !a->pHostTimestamp);
  SET(*a->pDeviceTimestamp, *a->pDeviceTimestamp / 1000);
}
