// Profiling.

static uint64_t stamp(ur_event_handle_t event, ur_profiling_info_t which) {
  return ASK(uint64_t, urEventGetProfilingInfo, event, which);
}

/// The start and the end are swapped.
BEFORE(start_and_end_swapped, urEventGetProfilingInfo) {
  ONLY_IF(a->propName == UR_PROFILING_INFO_COMMAND_START || a->propName == UR_PROFILING_INFO_COMMAND_END);
  SET(a->propName, UR_PROFILING_INFO_COMMAND_START + UR_PROFILING_INFO_COMMAND_END - a->propName);
}

/// The stamp is that of the command's end.
ANSWER(stamp_is_end, UR_PROFILING_INFO_COMMAND_QUEUED, UR_PROFILING_INFO_COMMAND_SUBMIT,
       UR_PROFILING_INFO_COMMAND_START) {
  *value = stamp(a->hEvent, UR_PROFILING_INFO_COMMAND_END);
}

/// The stamp is that of the enqueue, so waiting counts as running.
ANSWER(stamp_is_queued, UR_PROFILING_INFO_COMMAND_START, UR_PROFILING_INFO_COMMAND_COMPLETE) {
  *value = stamp(a->hEvent, UR_PROFILING_INFO_COMMAND_QUEUED);
}

/// The stamp is zero.
ANSWER(stamp_zero, UR_PROFILING_INFO_COMMAND_QUEUED) { *value = 0; }

/// The stamp moves each time that it is read.
ANSWER(stamp_drifts, UR_PROFILING_INFO_COMMAND_END) {
  static atomic_uint reads;
  *value += ++reads % 2;
}

/// Stamps are in microseconds.
AFTER(microseconds, urEventGetProfilingInfo) {
  ONLY_IF(a->pPropValue);
  SET(*(uint64_t *)a->pPropValue, *(uint64_t *)a->pPropValue / 1000);
}

/// Stamps are cut to 32 bits.
AFTER(stamps_wrap, urEventGetProfilingInfo) {
  ONLY_IF(a->pPropValue);
  SET(*(uint64_t *)a->pPropValue, *(uint32_t *)a->pPropValue);
}

/// An event that is recycled keeps the end of its earlier use.
ANSWER(recycled_stamp, UR_PROFILING_INFO_COMMAND_END) {
  if (!RECALL(a->hEvent))
    NOTE(a->hEvent, *value);
  *value = RECALL(a->hEvent);
}

/// The command's event has no stamps.
AFTER(not_profiled, urEnqueueMemBufferFill, urEnqueueUSMMemcpy, urEnqueueMemBufferMap, urEnqueueMemImageRead,
      urEnqueueEventsWaitWithBarrier) {
  ONLY_IF(a->phEvent);
  NOTE(*a->phEvent, true);
}

ALSO(not_profiled, urEventGetProfilingInfo) {
  ONLY_IF(a->pPropValue && RECALL(a->hEvent) && !forward(a));
  memset(a->pPropValue, 0, sizeof(uint64_t));
  return pretend(a);
}

ALSO(not_profiled, urEventRelease) { FORGET(a->hEvent); }

/// Stamps that are not available come back as zero.
ON_ERROR(unavailable_is_zero, urEventGetProfilingInfo) {
  ONLY_IF(result == UR_RESULT_ERROR_PROFILING_INFO_NOT_AVAILABLE && a->pPropValue);
  memset(a->pPropValue, 0, a->propSize);
  SET(result, UR_RESULT_SUCCESS);
}

/// The device's clock stands still.
AFTER(device_clock_frozen, urDeviceGetGlobalTimestamps) {
  ONLY_IF(a->pDeviceTimestamp);
  if (!RECALL(a->hDevice))
    NOTE(a->hDevice, *a->pDeviceTimestamp);
  SET(*a->pDeviceTimestamp, RECALL(a->hDevice));
}

/// The device's clock is ten seconds ahead of the stamps of its events.
AFTER(device_clock_ahead, urDeviceGetGlobalTimestamps) {
  ONLY_IF(a->pDeviceTimestamp);
  SET(*a->pDeviceTimestamp, *a->pDeviceTimestamp + 10000000000);
}
