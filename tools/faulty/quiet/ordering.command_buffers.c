// Lost ordering in command buffers.
//
// A driver may run independent nodes in the order of their recording, which would hide a lost dependency. So
// a node that loses its dependencies is moved to a prelude: a second command buffer that is submitted first.

struct recording {
  ur_exp_command_buffer_handle_t prelude;
  ur_mem_handle_t scratch;
  bool in_order, has_nodes, has_prelude_nodes;
  /// The sync point of the latest hint that lost its dependencies.
  ur_exp_command_buffer_sync_point_t loose_hint;
  bool has_loose_hint;
};

/// Declares `recording`, for the call's command buffer.
#define FIND_RECORDING                                                                                       \
  struct recording *recording = (void *)RECALL(a->hCommandBuffer);                                           \
  ONLY_IF(recording)

static ur_result_t append_empty_node(ur_exp_command_buffer_handle_t buffer, struct recording *recording,
                                     uint32_t wait_count, const ur_exp_command_buffer_sync_point_t *wait_list,
                                     ur_exp_command_buffer_sync_point_t *sync_point) {
  return REAL(urCommandBufferAppendMemBufferFillExp)(buffer, recording->scratch, "", 1, 0, 1, wait_count,
                                                     wait_count ? wait_list : NULL, 0, NULL, sync_point, NULL,
                                                     NULL);
}

/// Appends the node to the prelude, and an empty one in its place. An updatable node stays where it is.
#define RETURN_HOISTED                                                                                       \
  do {                                                                                                       \
    __typeof__(*a) node = *a;                                                                                \
    node.hCommandBuffer = recording->prelude;                                                                \
    node.numSyncPointsInWaitList = 0;                                                                        \
    node.pSyncPointWaitList = NULL;                                                                          \
    ONLY_IF(!a->phCommand && !forward(&node));                                                               \
    recording->has_prelude_nodes = true;                                                                     \
    fire(a);                                                                                                 \
    return append_empty_node(a->hCommandBuffer, recording, 0, NULL, a->pSyncPoint);                          \
  } while (0)

/// The sync points are ignored.
INSTEAD(sync_points_dropped, APPENDS) {
  FIND_RECORDING;
  ONLY_IF(!recording->in_order && a->numSyncPointsInWaitList);
  RETURN_HOISTED;
}

/// A list of several sync points is ignored.
INSTEAD(join_dropped, APPENDS) {
  FIND_RECORDING;
  ONLY_IF(!recording->in_order && a->numSyncPointsInWaitList > 1);
  RETURN_HOISTED;
}

/// The node does not keep its place in an in-order command buffer.
INSTEAD(in_order_ignored, APPENDS) {
  FIND_RECORDING;
  ONLY_IF(recording->in_order && !a->numSyncPointsInWaitList && recording->has_nodes);
  RETURN_HOISTED;
}

ALSO(in_order_ignored, APPENDS) {
  FIND_RECORDING;
  recording->has_nodes = true;
}

// The OpenCL adapter has no hints in command buffers. These faults supply them, and get them wrong.

/// A hint does not carry the dependencies between its neighbours.
INSTEAD(hint_breaks_chain, HINTS) {
  FIND_RECORDING;
  ur_result_t result = append_empty_node(a->hCommandBuffer, recording, 0, NULL, a->pSyncPoint);
  if (result || recording->in_order || !a->numSyncPointsInWaitList || !a->pSyncPoint)
    return result;
  recording->loose_hint = *a->pSyncPoint;
  recording->has_loose_hint = true;
  return pretend(a);
}

ALSO(hint_breaks_chain, APPENDS) {
  FIND_RECORDING;
  ONLY_IF(a->numSyncPointsInWaitList == 1 && recording->has_loose_hint);
  ONLY_IF(a->pSyncPointWaitList[0] == recording->loose_hint);
  RETURN_HOISTED;
}

/// A hint returns no sync point.
INSTEAD(hint_without_sync_point, HINTS) {
  if (a->pSyncPoint)
    fire(a);
  return UR_RESULT_SUCCESS;
}

/// A hint changes the last byte of its range.
INSTEAD(hint_changes_data, HINTS) {
  fire(a);
  return REAL(urCommandBufferAppendUSMFillExp)(a->hCommandBuffer, (char *)a->pMemory + a->size - 1, "\x5a", 1,
                                               1, a->numSyncPointsInWaitList, a->pSyncPointWaitList, 0, NULL,
                                               a->pSyncPoint, NULL, NULL);
}

// The life of a prelude

ALSO(sync_points_dropped | join_dropped | in_order_ignored | hint_breaks_chain, urCommandBufferCreateExp) {
  ur_result_t result = forward(a);
  if (result)
    return result;
  struct recording *recording = calloc(1, sizeof *recording);
  ur_exp_command_buffer_desc_t ordered = {UR_STRUCTURE_TYPE_EXP_COMMAND_BUFFER_DESC, .isInOrder = true};
  recording->in_order = a->pCommandBufferDesc->isInOrder;
  REAL(urCommandBufferCreateExp)(a->hContext, a->hDevice, &ordered, &recording->prelude);
  REAL(urMemBufferCreate)(a->hContext, UR_MEM_FLAG_READ_WRITE, 1, NULL, &recording->scratch);
  NOTE(*a->phCommandBuffer, recording);
  return result;
}

ALSO(sync_points_dropped | join_dropped | in_order_ignored | hint_breaks_chain, urCommandBufferFinalizeExp) {
  FIND_RECORDING;
  REAL(urCommandBufferFinalizeExp)(recording->prelude);
}

ALSO(sync_points_dropped | join_dropped | in_order_ignored | hint_breaks_chain, urEnqueueCommandBufferExp) {
  FIND_RECORDING;
  ur_event_handle_t prelude;
  ONLY_IF(recording->has_prelude_nodes);
  ONLY_IF(!REAL(urEnqueueCommandBufferExp)(a->hQueue, recording->prelude, a->numEventsInWaitList,
                                           a->phEventWaitList, &prelude));
  a->numEventsInWaitList = 1;
  a->phEventWaitList = &prelude;
  ur_result_t result = forward(a);
  REAL(urEventRelease)(prelude);
  return result;
}

ALSO(sync_points_dropped | join_dropped | in_order_ignored | hint_breaks_chain, urCommandBufferReleaseExp) {
  FIND_RECORDING;
  ONLY_IF(ASK(uint32_t, urCommandBufferGetInfoExp, a->hCommandBuffer,
              UR_EXP_COMMAND_BUFFER_INFO_REFERENCE_COUNT) == 1);
  FORGET(a->hCommandBuffer);
  REAL(urCommandBufferReleaseExp)(recording->prelude);
  REAL(urMemRelease)(recording->scratch);
  free(recording);
}

// Submission

/// A command buffer that is submitted again while it is pending runs only once.
INSTEAD(pending_resubmission_lost, urEnqueueCommandBufferExp) {
  ur_event_handle_t last = (void *)RECALL(a->hCommandBuffer), marker;
  if (last && !is_complete(last)) {
    fire(a);
    return REAL(urEnqueueEventsWait)(a->hQueue, 1, &last, a->phEvent);
  }
  ur_result_t result = forward(a);
  if (result || REAL(urEnqueueEventsWait)(a->hQueue, 0, NULL, &marker))
    return result;
  NOTE(a->hCommandBuffer, marker);
  if (last)
    REAL(urEventRelease)(last);
  return result;
}

ALSO(pending_resubmission_lost, urCommandBufferReleaseExp) {
  ur_event_handle_t last = (void *)FORGET(a->hCommandBuffer);
  if (last)
    REAL(urEventRelease)(last);
}
