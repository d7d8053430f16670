// Optional outputs, on one path of several.

/// The slow path, for a pattern of over 128 bytes, leaves the event unwritten.
BEFORE(slow_fill_event_unwritten, urEnqueueUSMFill) {
  ONLY_IF(a->patternSize > 128);
  SET(a->phEvent, NULL);
}

/// With several events to wait for, all complete already, the event is left unwritten.
BEFORE(needless_wait_event_unwritten, urEnqueueEventsWait) {
  ONLY_IF(a->numEventsInWaitList > 1 && !any_pending(a->phEventWaitList, a->numEventsInWaitList));
  SET(a->phEvent, NULL);
}

/// The command's handle is left unwritten when a sync point is asked for too.
BEFORE(command_unwritten_with_sync_point, urCommandBufferAppendKernelLaunchWithArgsExp) {
  ur_exp_command_buffer_command_handle_t command;
  ONLY_IF(a->pSyncPoint && a->phCommand);
  SET(a->phCommand, &command);
}

/// The third dimension of a suggested local size is left unwritten.
INSTEAD(suggested_z_unwritten, urKernelGetSuggestedLocalWorkSizeWithArgs) {
  ONLY_IF(a->numWorkDim == 3);
  size_t before = a->pSuggestedLocalWorkSize[2];
  ur_result_t result = forward(a);
  a->pSuggestedLocalWorkSize[2] = before;
  return result ? result : pretend(a);
}
