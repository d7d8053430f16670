// Lifetimes, on one path of several.

/// The count has eight bits, and stops at 255.
INSTEAD(count_saturates, urEventRetain) {
  ONLY_IF(ASK(uint32_t, urEventGetInfo, a->hEvent, UR_EVENT_INFO_REFERENCE_COUNT) >= 255);
  return pretend(a);
}

/// A pattern of more than four bytes is read when the fill runs, not when it is enqueued.
INSTEAD(buffer_pattern_read_late, urEnqueueMemBufferFill) {
  ONLY_IF(!is_out_of_order(a->hQueue) && any_pending(a->phEventWaitList, a->numEventsInWaitList));
  ONLY_IF(a->patternSize > 4);
  ur_event_handle_t *wanted = a->phEvent;
  a->phEvent = NULL;
  ur_result_t result = forward(a);
  if (result)
    return result;
  fire(a);
  return REAL(urEnqueueMemBufferWrite)(a->hQueue, a->hBuffer, false, a->offset, a->patternSize, a->pPattern,
                                       0, NULL, wanted);
}

enum { LINKED = 1, LINKED_FROM_RELEASED };

/// A linked program gives no kernels once one of its objects is released.
AFTER(link_needs_objects, urProgramLink) {
  NOTE(*a->phProgram, LINKED);
  for (uint32_t i = 0; i < a->count; i++)
    NOTE((char *)a->phPrograms[i] + 1, *a->phProgram);
}

ALSO(link_needs_objects, urProgramRelease) {
  ONLY_IF(ASK(uint32_t, urProgramGetInfo, a->hProgram, UR_PROGRAM_INFO_REFERENCE_COUNT) == 1);
  void *linked = (void *)FORGET((char *)a->hProgram + 1);
  if (linked && RECALL(linked))
    NOTE(linked, LINKED_FROM_RELEASED);
  FORGET(a->hProgram);
}

ALSO(link_needs_objects, urProgramCreateWithIL, urProgramCreateWithBinary, urProgramCreateWithNativeHandle) {
  ur_result_t result = forward(a);
  if (!result)
    FORGET(*a->phProgram);
  return result;
}

ALSO(link_needs_objects, urKernelCreate) {
  ONLY_IF(RECALL(a->hProgram) == LINKED_FROM_RELEASED);
  fire(a);
  return UR_RESULT_ERROR_INVALID_PROGRAM_EXECUTABLE;
}

/// A pending event keeps two callbacks for its completion, and drops the later ones.
INSTEAD(third_callback_dropped, urEventSetCallback) {
  ONLY_IF(a->execStatus == UR_EXECUTION_INFO_COMPLETE && !is_complete(a->hEvent));
  ONLY_IF(NOTE(a->hEvent, RECALL(a->hEvent) + 1) >= 2);
  return pretend(a);
}

ALSO(third_callback_dropped, urEventRelease) { FORGET(a->hEvent); }
