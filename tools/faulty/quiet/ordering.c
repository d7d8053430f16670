// Lost ordering.

/// Takes `count` events from `first` out of a wait list. It matters only if one of them is pending.
#define DROP_EVENTS(first, count)                                                                            \
  do {                                                                                                       \
    size_t from = (first), dropped = (count), all = a->numEventsInWaitList;                                  \
    changed |= any_pending(a->phEventWaitList + from, dropped);                                              \
    ur_event_handle_t *events = EDIT(a->phEventWaitList, all);                                               \
    memmove(events + from, events + from + dropped, (all - from - dropped) * sizeof *events);                \
    a->numEventsInWaitList -= dropped;                                                                       \
    if (!a->numEventsInWaitList)                                                                             \
      a->phEventWaitList = NULL;                                                                             \
  } while (0)

/// The wait list is ignored.
BEFORE(wait_list_dropped, ENQUEUES) {
  ONLY_IF(a->numEventsInWaitList);
  DROP_EVENTS(0, a->numEventsInWaitList);
}

/// The last of several events is not waited for.
BEFORE(last_event_dropped, ENQUEUES) {
  ONLY_IF(a->numEventsInWaitList > 1);
  DROP_EVENTS(a->numEventsInWaitList - 1, 1);
}

/// The first of several events is not waited for.
BEFORE(first_event_dropped, ENQUEUES) {
  ONLY_IF(a->numEventsInWaitList > 1);
  DROP_EVENTS(0, 1);
}

/// Only the first and the last event are waited for.
BEFORE(middle_events_dropped, urEnqueueEventsWait, urEnqueueMemBufferCopy, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->numEventsInWaitList > 2);
  DROP_EVENTS(1, a->numEventsInWaitList - 2);
}

/// A wait list is cut after sixteen events.
BEFORE(long_wait_list_cut, urEnqueueEventsWaitWithBarrier, urEnqueueUSMMemcpy, urEnqueueMemBufferFill,
       urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->numEventsInWaitList > 16);
  DROP_EVENTS(16, a->numEventsInWaitList - 16);
}

/// Events of the same queue are not waited for, although it is out of order.
BEFORE(own_queue_trusted, urEnqueueMemBufferRead, urEnqueueUSMFill, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->numEventsInWaitList && is_out_of_order(a->hQueue));
  for (size_t i = a->numEventsInWaitList; i--;)
    if (RECALL(a->phEventWaitList[i]) == (uintptr_t)a->hQueue)
      DROP_EVENTS(i, 1);
}

/// Events of other queues are not waited for.
BEFORE(other_queue_ignored, urEnqueueEventsWait, urEnqueueMemBufferCopy, urEnqueueUSMMemcpy,
       urEnqueueKernelLaunchWithArgsExp) {
  for (size_t i = a->numEventsInWaitList; i--;) {
    uintptr_t queue = RECALL(a->phEventWaitList[i]);
    if (queue && queue != (uintptr_t)a->hQueue)
      DROP_EVENTS(i, 1);
  }
}

// A wrapped event has no queue to ask for, so each command's queue is noted here.
ALSO(own_queue_trusted | other_queue_ignored, ENQUEUES) {
  ur_result_t result = forward(a);
  if (!result && a->phEvent)
    NOTE(*a->phEvent, a->hQueue);
  return result;
}

ALSO(own_queue_trusted | other_queue_ignored, urEventRelease) {
  if (is_last_event_reference(a->hEvent))
    FORGET(a->hEvent);
}

/// The wait list is ignored when the caller wants no event.
BEFORE(waits_only_with_event, urEnqueueMemBufferCopy, urEnqueueUSMFill, urEnqueueEventsWaitWithBarrier,
       urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(a->numEventsInWaitList && !a->phEvent);
  DROP_EVENTS(0, a->numEventsInWaitList);
}

/// The wait list is ignored by the blocking form.
BEFORE(blocking_skips_wait_list, urEnqueueMemBufferRead, urEnqueueMemBufferMap, urEnqueueUSMMemcpy) {
  ONLY_IF(a->numEventsInWaitList && a->$blocking);
  DROP_EVENTS(0, a->numEventsInWaitList);
}

/// The wait list is ignored on an out-of-order queue.
BEFORE(waits_only_in_order, urEnqueueMemBufferWrite, urEnqueueMemImageCopy, urEnqueueCommandBufferExp) {
  ONLY_IF(a->numEventsInWaitList && is_out_of_order(a->hQueue));
  DROP_EVENTS(0, a->numEventsInWaitList);
}

/// The slow path, for a pattern that is not a power of two, ignores the wait list.
BEFORE(odd_pattern_skips_wait_list, urEnqueueUSMFill) {
  ONLY_IF(a->numEventsInWaitList && (a->patternSize & (a->patternSize - 1)));
  DROP_EVENTS(0, a->numEventsInWaitList);
}

/// A blocking call returns without waiting.
BEFORE(blocking_ignored, BLOCKING_ENQUEUES) { SET(a->$blocking, false); }

/// A blocking call does not wait when it also returns an event.
BEFORE(event_replaces_blocking, urEnqueueMemBufferRead, urEnqueueUSMMemcpy) {
  ONLY_IF(a->phEvent);
  SET(a->$blocking, false);
}

/// Whether the queue's commands are still pending a moment from now.
static bool is_busy(ur_queue_handle_t queue) {
  ur_event_handle_t marker;
  if (REAL(urEnqueueEventsWait)(queue, 0, NULL, &marker))
    return false;
  REAL(urQueueFlush)(queue);
  for (int tries = 0; tries < 20 && !is_complete(marker); tries++)
    usleep(100);
  bool busy = !is_complete(marker);
  REAL(urEventRelease)(marker);
  return busy;
}

/// The command runs on a side engine, and does not wait for earlier commands of its in-order queue.
INSTEAD(overtakes_queue, urEnqueueMemBufferCopy, urEnqueueMemBufferFill, urEnqueueUSMMemcpy,
        urEnqueueMemBufferRead, urEnqueueKernelLaunchWithArgsExp) {
  ONLY_IF(!a->numEventsInWaitList && !is_out_of_order(a->hQueue) && is_busy(a->hQueue));
  ur_queue_handle_t queue = a->hQueue;
  ur_event_handle_t *wanted = a->phEvent, aside;
  a->hQueue = side_queue(queue);
  a->phEvent = &aside;
  ur_result_t result = forward(a);
  if (!result) {
    fire(a);
    REAL(urEventWait)(1, &aside);
    REAL(urEventRelease)(aside);
    result = REAL(urEnqueueEventsWait)(queue, 0, NULL, wanted);
  }
  REAL(urQueueRelease)(a->hQueue);
  return result;
}

/// A barrier is only a marker: later commands do not wait for it.
INSTEAD(barrier_is_marker, urEnqueueEventsWaitWithBarrier, urEnqueueEventsWaitWithBarrierExt) {
  ONLY_IF(is_out_of_order(a->hQueue));
  fire(a);
  return REAL(urEnqueueEventsWait)(a->hQueue, a->numEventsInWaitList, a->phEventWaitList, a->phEvent);
}

/// With an empty wait list, it does not wait for the earlier commands of an out-of-order queue.
INSTEAD(empty_list_waits_for_nothing, urEnqueueEventsWait, urEnqueueEventsWaitWithBarrier) {
  ONLY_IF(!a->numEventsInWaitList && is_out_of_order(a->hQueue));
  ur_queue_handle_t side = side_queue(a->hQueue);
  ur_event_handle_t finished;
  REAL(urEnqueueEventsWait)(side, 0, NULL, &finished);
  REAL(urQueueFinish)(side);
  a->numEventsInWaitList = 1;
  a->phEventWaitList = &finished;
  fire(a);
  ur_result_t result = forward(a);
  REAL(urEventRelease)(finished);
  REAL(urQueueRelease)(side);
  return result;
}

/// A queue that profiles runs out of order, and says that it does not.
INSTEAD(profiling_queue_unordered, urQueueCreate) {
  ONLY_IF(a->pProperties && a->pProperties->flags == UR_QUEUE_FLAG_PROFILING_ENABLE);
  ur_queue_properties_t *properties = EDIT(a->pProperties, 1);
  properties->flags |= UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  ur_result_t result = forward(a);
  if (result)
    return result;
  NOTE(*a->phQueue, true);
  return pretend(a);
}

/// A queue that asks for batched submission runs out of order, and says that it does not.
INSTEAD(batched_queue_unordered, urQueueCreate) {
  ONLY_IF(a->pProperties && a->pProperties->flags & UR_QUEUE_FLAG_SUBMISSION_BATCHED);
  ONLY_IF(!(a->pProperties->flags & UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE));
  ur_queue_properties_t *properties = EDIT(a->pProperties, 1);
  properties->flags |= UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  ur_result_t result = forward(a);
  if (result)
    return result;
  NOTE(*a->phQueue, true);
  return pretend(a);
}

ALSO(profiling_queue_unordered | batched_queue_unordered, UR_QUEUE_INFO_FLAGS) {
  ur_result_t result = forward(a);
  if (!result && a->pPropValue && RECALL(a->hQueue))
    *(ur_queue_flags_t *)a->pPropValue &= ~UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  return result;
}

ALSO(profiling_queue_unordered | batched_queue_unordered, urQueueRelease) { FORGET(a->hQueue); }

/// Finishing an out-of-order queue only flushes it.
INSTEAD(finish_only_flushes, urQueueFinish) {
  ONLY_IF(is_out_of_order(a->hQueue));
  fire(a);
  return REAL(urQueueFlush)(a->hQueue);
}

/// Only the first of several events is waited for.
BEFORE(waits_for_first, urEventWait) {
  ONLY_IF(any_pending(a->phEventWaitList + 1, a->numEvents - 1));
  SET(a->numEvents, 1);
}

/// Only the last of several events is waited for.
BEFORE(waits_for_last, urEventWait) {
  ONLY_IF(any_pending(a->phEventWaitList, a->numEvents - 1));
  a->phEventWaitList += a->numEvents - 1;
  SET(a->numEvents, 1);
}

/// The callback for completion runs at once.
INSTEAD(callback_too_soon, urEventSetCallback) {
  ONLY_IF(a->execStatus == UR_EXECUTION_INFO_COMPLETE && !is_complete(a->hEvent));
  a->pfnNotify(a->hEvent, a->execStatus, a->pUserData);
  return pretend(a);
}

/// A non-blocking write copies its source when it is enqueued, before the commands that produce it.
BEFORE(source_read_too_soon, urEnqueueMemBufferWrite, urEnqueueUSMMemcpy) {
  ONLY_IF(!a->$blocking && a->size <= 4096 && any_pending(a->phEventWaitList, a->numEventsInWaitList));
  ONLY_IF(usm_type(context_of(a->hQueue), a->pSrc) != UR_USM_TYPE_DEVICE);
  SET(a->pSrc, memcpy(malloc(a->size), a->pSrc, a->size));
}
