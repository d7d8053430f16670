// Optional outputs.

/// The event is left unwritten.
BEFORE(event_unwritten, urEnqueueUSMAdvise, urEnqueueUSMPrefetch, urEnqueueMemUnmap, urEnqueueMemImageCopy,
       urEnqueueEventsWaitWithBarrierExt) {
  SET(a->phEvent, NULL);
}

/// The blocking form leaves its event unwritten.
BEFORE(blocking_event_unwritten, BLOCKING_ENQUEUES) {
  ONLY_IF(a->$blocking);
  SET(a->phEvent, NULL);
}

/// The event says that it is complete, and can be waited for, before its command has run.
AFTER(event_complete_too_soon, ENQUEUES) {
  ONLY_IF(a->phEvent);
  NOTE(*a->phEvent, true);
}

ALSO(event_complete_too_soon, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS) {
  ur_result_t result = forward(a);
  ur_event_status_t *status = a->pPropValue;
  if (result || !status || *status == UR_EVENT_STATUS_COMPLETE || !RECALL(a->hEvent))
    return result;
  *status = UR_EVENT_STATUS_COMPLETE;
  return pretend(a);
}

ALSO(event_complete_too_soon, urEventWait) {
  ONLY_IF(a->numEvents == 1 && RECALL(a->phEventWaitList[0]) && !is_complete(a->phEventWaitList[0]));
  return pretend(a);
}

ALSO(event_complete_too_soon, urEventRelease) { FORGET(a->hEvent); }

/// With no event and no wait list, the command is left out.
INSTEAD(skipped_without_event, urEnqueueMemBufferCopyRect, urEnqueueMemImageCopy, urEnqueueCommandBufferExp,
        urEnqueueEventsWaitWithBarrier) {
  ONLY_IF(!a->phEvent && !a->numEventsInWaitList);
  return pretend(a);
}

/// With no sync point asked for, the command is left out.
INSTEAD(skipped_without_sync_point, urCommandBufferAppendUSMFillExp, urCommandBufferAppendMemBufferCopyExp) {
  ONLY_IF(!a->pSyncPoint);
  return pretend(a);
}

/// The sync point is left unwritten.
BEFORE(sync_point_unwritten, APPENDS) { SET(a->pSyncPoint, NULL); }

/// The size is left unwritten when the value is asked for too.
BEFORE(size_unwritten_with_value, GET_INFOS) {
  ONLY_IF(a->pPropValue);
  SET(a->pPropSizeRet, NULL);
}

/// The count is left unwritten when the handles are asked for too.
BEFORE(adapter_count_unwritten, urAdapterGet) {
  ONLY_IF(a->phAdapters);
  SET(a->pNumAdapters, NULL);
}

/// The count is left unwritten when the handles are asked for too.
BEFORE(device_count_unwritten, urDeviceGet, urDeviceGetSelected) {
  ONLY_IF(a->phDevices);
  SET(a->pNumDevices, NULL);
}

/// The count is left unwritten when the handles are asked for too.
BEFORE(sub_device_count_unwritten, urDevicePartition) {
  ONLY_IF(a->phSubDevices);
  SET(a->pNumDevicesRet, NULL);
}

/// The host's time is left unwritten when it is asked for alone.
INSTEAD(lone_host_time_unwritten, urDeviceGetGlobalTimestamps) {
  ONLY_IF(a->pHostTimestamp && !a->pDeviceTimestamp);
  return pretend(a);
}
