// Lost ordering, on one path of several. DROP_EVENTS is in ordering.c.

// Wait lists

/// A wait list is cut after 64 events.
BEFORE(wait_list_cut_at_64, urEnqueueEventsWait) {
  ONLY_IF(a->numEventsInWaitList > 64);
  DROP_EVENTS(64, a->numEventsInWaitList - 64);
}

/// A wait list ends at the first event that it repeats.
BEFORE(repeat_ends_wait_list, urEnqueueEventsWaitWithBarrier) {
  for (size_t i = 1; i < a->numEventsInWaitList; i++)
    for (size_t j = 0; j < i && i < a->numEventsInWaitList; j++)
      if (a->phEventWaitList[i] == a->phEventWaitList[j])
        DROP_EVENTS(i, a->numEventsInWaitList - i);
}

/// A copy between two host allocations is done on the spot, without the wait list.
BEFORE(host_copy_skips_wait_list, urEnqueueUSMMemcpy) {
  ONLY_IF(a->numEventsInWaitList);
  ur_context_handle_t context = context_of(a->hQueue);
  ONLY_IF(usm_type(context, a->pSrc) == UR_USM_TYPE_HOST && usm_type(context, a->pDst) == UR_USM_TYPE_HOST);
  DROP_EVENTS(0, a->numEventsInWaitList);
}

/// The fast path, for a pattern of one byte, ignores the wait list.
BEFORE(memset_skips_wait_list, urEnqueueMemBufferFill) {
  ONLY_IF(a->numEventsInWaitList && a->patternSize == 1);
  DROP_EVENTS(0, a->numEventsInWaitList);
}

/// The path for transfers of a megabyte or more ignores the wait list.
BEFORE(bulk_skips_wait_list, urEnqueueMemBufferCopy) {
  ONLY_IF(a->numEventsInWaitList && a->size >= MIB);
  DROP_EVENTS(0, a->numEventsInWaitList);
}

/// A map that invalidates has nothing to fetch, and ignores the wait list.
BEFORE(invalidation_skips_wait_list, urEnqueueMemBufferMap) {
  ONLY_IF(a->numEventsInWaitList && a->mapFlags & UR_MAP_FLAG_WRITE_INVALIDATE_REGION);
  DROP_EVENTS(0, a->numEventsInWaitList);
}

/// A prefetch towards the host ignores the wait list.
BEFORE(homeward_prefetch_skips_wait_list, urEnqueueUSMPrefetch) {
  ONLY_IF(a->numEventsInWaitList && a->flags & UR_USM_MIGRATION_FLAG_DEVICE_TO_HOST);
  DROP_EVENTS(0, a->numEventsInWaitList);
}

/// Only the first submission of a command buffer honours its wait list.
BEFORE(replay_skips_wait_list, urEnqueueCommandBufferExp) {
  ONLY_IF(NOTE(a->hCommandBuffer, true) && a->numEventsInWaitList);
  DROP_EVENTS(0, a->numEventsInWaitList);
}

ALSO(replay_skips_wait_list, urCommandBufferReleaseExp) { FORGET(a->hCommandBuffer); }

/// An event holds back only the first command that names it.
BEFORE(event_consumed, urEnqueueUSMFill) {
  for (size_t i = a->numEventsInWaitList; i--;)
    if (NOTE(a->phEventWaitList[i], true))
      DROP_EVENTS(i, 1);
}

ALSO(event_consumed, urEventRelease) { FORGET(a->hEvent); }

// Barriers

/// A barrier with several events in its wait list is only a marker: later commands do not wait for it.
INSTEAD(listed_barrier_is_marker, urEnqueueEventsWaitWithBarrierExt) {
  ONLY_IF(a->numEventsInWaitList > 1 && is_out_of_order(a->hQueue));
  RETURN_ONLY_WAITING;
}

/// A barrier that asks for a low-power event ignores its wait list.
BEFORE(low_power_skips_wait_list, urEnqueueEventsWaitWithBarrierExt) {
  ONLY_IF(a->numEventsInWaitList && a->pProperties && a->pProperties->flags);
  DROP_EVENTS(0, a->numEventsInWaitList);
}

// Waiting on the host

/// A blocking write of at most 64 bytes is taken to be inlined, and returns without waiting.
BEFORE(small_write_does_not_block, urEnqueueMemBufferWrite) {
  ONLY_IF(a->size <= 64);
  SET(a->blockingWrite, false);
}

/// On an out-of-order queue, a blocking call returns without waiting.
BEFORE(blocks_only_in_order, urEnqueueMemImageRead) {
  ONLY_IF(is_out_of_order(a->hQueue));
  SET(a->$blocking, false);
}

/// Waiting stops at the first event that is complete already.
INSTEAD(wait_stops_at_complete, urEventWait) {
  uint32_t pending = 0;
  while (pending < a->numEvents && !is_complete(a->phEventWaitList[pending]))
    pending++;
  ONLY_IF(any_pending(a->phEventWaitList + pending, a->numEvents - pending));
  a->numEvents = pending;
  fire(a);
  return pending ? forward(a) : UR_RESULT_SUCCESS;
}

/// Only the first 32 events are waited for.
BEFORE(waits_for_32, urEventWait) {
  ONLY_IF(a->numEvents > 32 && any_pending(a->phEventWaitList + 32, a->numEvents - 32));
  SET(a->numEvents, 32);
}

/// A flush marks the queue as idle, so a finish that follows it returns at once.
AFTER(flush_disarms_finish, urQueueFlush) { NOTE(a->hQueue, true); }

ALSO(flush_disarms_finish, urQueueFinish) {
  ONLY_IF(FORGET(a->hQueue) && is_busy(a->hQueue));
  return pretend(a);
}

ALSO(flush_disarms_finish, ENQUEUES, urQueueRelease) { FORGET(a->hQueue); }
