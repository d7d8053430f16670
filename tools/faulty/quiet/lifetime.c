// Lifetimes.

/// A retain does not retain.
INSTEAD(retain_lost, RETAINS) { return pretend(a); }

/// A retain counts twice.
AFTER(retain_doubled, urAdapterRetain, urContextRetain, urMemRetain, urEventRetain, urKernelRetain) {
  changed = !forward(a);
}

/// Retaining a sub-device does not retain it.
INSTEAD(sub_device_retain_lost, urDeviceRetain) {
  ONLY_IF(ASK(ur_device_handle_t, urDeviceGetInfo, a->hDevice, UR_DEVICE_INFO_PARENT_DEVICE));
  return pretend(a);
}

/// Getting an adapter again takes no reference.
AFTER(get_does_not_retain, urAdapterGet) {
  ONLY_IF(a->phAdapters && a->NumEntries && NOTE(NULL, true));
  ONLY_IF(ASK(uint32_t, urAdapterGetInfo, a->phAdapters[0], UR_ADAPTER_INFO_REFERENCE_COUNT) > 1);
  changed = !REAL(urAdapterRelease)(a->phAdapters[0]);
}

/// Counting the adapters takes a reference.
AFTER(count_retains, urAdapterGet) {
  ur_adapter_handle_t adapter;
  ONLY_IF(!a->phAdapters);
  changed = !REAL(urAdapterGet)(1, &adapter, NULL);
}

/// Asking for the owner of an object retains the owner.
AFTER(query_retains_context, UR_QUEUE_INFO_CONTEXT, UR_MEM_INFO_CONTEXT, UR_PROGRAM_INFO_CONTEXT) {
  ONLY_IF(a->pPropValue);
  changed = !REAL(urContextRetain)(*(ur_context_handle_t *)a->pPropValue);
}

// Objects that do not keep their parents alive. The parent's note counts the caller's references, from
// NO_OWNER.

enum { NO_OWNER = 1 };

/// A kernel stops working once its program is released.
INSTEAD(kernel_needs_program, urEnqueueKernelLaunchWithArgsExp, urKernelGetInfo) {
  ONLY_IF(RECALL(ASK(ur_program_handle_t, urKernelGetInfo, a->hKernel, UR_KERNEL_INFO_PROGRAM)) == NO_OWNER);
  fire(a);
  return UR_RESULT_ERROR_INVALID_PROGRAM;
}

/// A queue stops working once its context is released.
INSTEAD(queue_needs_context, urQueueFinish, urEnqueueMemBufferRead) {
  ONLY_IF(RECALL(context_of(a->hQueue)) == NO_OWNER);
  fire(a);
  return UR_RESULT_ERROR_INVALID_CONTEXT;
}

/// Once a queue is released, waiting for its pending events returns at once.
INSTEAD(event_needs_queue, urEventWait) {
  void *queue = (void *)RECALL(a->phEventWaitList[0]);
  ONLY_IF(queue && RECALL(queue) == NO_OWNER && !is_complete(a->phEventWaitList[0]));
  return pretend(a);
}

ALSO(event_needs_queue, ENQUEUES) {
  ur_result_t result = forward(a);
  if (!result && a->phEvent)
    NOTE(*a->phEvent, a->hQueue);
  return result;
}

ALSO(event_needs_queue, urEventRelease) { FORGET(a->hEvent); }

ALSO(kernel_needs_program | queue_needs_context | event_needs_queue, PARENT_CREATES) {
  ur_result_t result = forward(a);
  if (!result)
    NOTE(*a->$created, NO_OWNER + 1);
  return result;
}

ALSO(kernel_needs_program | queue_needs_context | event_needs_queue, urProgramRetain, urContextRetain,
     urQueueRetain) {
  NOTE(a->$handle, RECALL(a->$handle) + 1);
}

ALSO(kernel_needs_program | queue_needs_context | event_needs_queue, urProgramRelease, urContextRelease,
     urQueueRelease) {
  NOTE(a->$handle, RECALL(a->$handle) - 1);
}

static void scribble_on(ur_mem_handle_t buffer) {
  ur_context_handle_t context = ASK(ur_context_handle_t, urMemGetInfo, buffer, UR_MEM_INFO_CONTEXT);
  ur_device_handle_t devices[64];
  ur_queue_properties_t properties = {UR_STRUCTURE_TYPE_QUEUE_PROPERTIES};
  ur_queue_handle_t queue;
  if (REAL(urContextGetInfo)(context, UR_CONTEXT_INFO_DEVICES, sizeof devices, devices, NULL) ||
      REAL(urQueueCreate)(context, devices[0], &properties, &queue))
    return;
  REAL(urEnqueueMemBufferFill)(queue, buffer, "\xdd", 1, 0, buffer_size(buffer), 0, NULL, NULL);
  REAL(urQueueFinish)(queue);
  REAL(urQueueRelease)(queue);
}

/// A parent's memory is reused once it is released, although a sub-buffer lives.
AFTER(parent_freed_early, urMemBufferPartition) { NOTE(a->hBuffer, true); }

/// The source of a copy is reused once it is released, although the copy is pending.
AFTER(source_freed_in_flight, urEnqueueMemBufferCopy, urEnqueueMemBufferCopyRect) {
  NOTE(a->hBufferSrc, true);
}

/// The source of a recorded copy is reused once it is released, although the command buffer lives.
AFTER(recorded_source_freed, urCommandBufferAppendMemBufferCopyExp) { NOTE(a->hSrcMem, true); }

/// A buffer that a kernel reads is reused once it is released, although the launch is pending.
AFTER(argument_freed_in_flight, urEnqueueKernelLaunchWithArgsExp) {
  for (uint32_t i = 0; i < a->numArgs; i++)
    if (a->pArgs[i].type == UR_EXP_KERNEL_ARG_TYPE_MEM_OBJ)
      NOTE(a->pArgs[i].value.memObjTuple.hMem, true);
}

ALSO(parent_freed_early | source_freed_in_flight | recorded_source_freed | argument_freed_in_flight,
     urMemRelease) {
  ONLY_IF(ASK(uint32_t, urMemGetInfo, a->hMem, UR_MEM_INFO_REFERENCE_COUNT) == 1 && FORGET(a->hMem));
  fire(a);
  scribble_on(a->hMem);
}

/// The pattern is read when the fill runs, not when it is enqueued.
INSTEAD(pattern_not_copied, urEnqueueUSMFill) {
  ONLY_IF(!is_out_of_order(a->hQueue) && any_pending(a->phEventWaitList, a->numEventsInWaitList));
  ur_event_handle_t *wanted = a->phEvent;
  a->phEvent = NULL;
  ur_result_t result = forward(a);
  if (result)
    return result;
  fire(a);
  return REAL(urEnqueueUSMMemcpy)(a->hQueue, false, a->pMem, a->pPattern, a->patternSize, 0, NULL, wanted);
}

/// An allocation of the size of the one before it, which still lives, shares its memory.
INSTEAD(live_block_reused, USM_ALLOCS) {
  static void *last;
  static size_t last_size;
  static ur_context_handle_t last_context;
  static unsigned calls;
  if (++calls % 32 == 0 && last_size == a->size && last_context == a->hContext && RECALL(last)) {
    NOTE(last, RECALL(last) + 1);
    *a->ppMem = last;
    return pretend(a);
  }
  ur_result_t result = forward(a);
  if (!result) {
    last = *a->ppMem, last_size = a->size, last_context = a->hContext;
    NOTE(last, 1);
  }
  return result;
}

ALSO(live_block_reused, urUSMFree) {
  uintptr_t owners = FORGET(a->pMem);
  ONLY_IF(owners > 1);
  NOTE(a->pMem, owners - 1);
  return UR_RESULT_SUCCESS;
}

// Deleters and callbacks

/// The deleter never runs.
INSTEAD(deleter_never, urContextSetExtendedDeleter) { return pretend(a); }

/// The deleter runs at once.
INSTEAD(deleter_at_once, urContextSetExtendedDeleter) {
  a->pfnDeleter(a->pUserData);
  return pretend(a);
}

/// Only a context's first deleter runs.
INSTEAD(first_deleter_only, urContextSetExtendedDeleter) {
  ONLY_IF(NOTE(a->hContext, true));
  return pretend(a);
}

ALSO(first_deleter_only, urContextRelease) { FORGET(a->hContext); }

struct deleter {
  ur_context_extended_deleter_t run;
  void *data;
};

/// The deleter runs at the first release, although references remain.
INSTEAD(deleter_at_first_release, urContextSetExtendedDeleter) {
  ONLY_IF(!RECALL(a->hContext));
  struct deleter *deleter = malloc(sizeof *deleter);
  *deleter = (struct deleter){a->pfnDeleter, a->pUserData};
  NOTE(a->hContext, deleter);
  return UR_RESULT_SUCCESS;
}

ALSO(deleter_at_first_release, urContextRelease) {
  struct deleter *deleter = (void *)FORGET(a->hContext);
  ONLY_IF(deleter);
  if (ASK(uint32_t, urContextGetInfo, a->hContext, UR_CONTEXT_INFO_REFERENCE_COUNT) > 1)
    fire(a);
  deleter->run(deleter->data);
  free(deleter);
}

static void call_back_twice(ur_event_handle_t event, ur_execution_info_t status, void *data) {
  urEventSetCallback_args *asked = data;
  asked->pfnNotify(event, status, asked->pUserData);
  asked->pfnNotify(event, status, asked->pUserData);
}

static void call_back_with_other_status(ur_event_handle_t event, ur_execution_info_t status, void *data) {
  urEventSetCallback_args *asked = data;
  asked->pfnNotify(event, UR_EXECUTION_INFO_QUEUED, asked->pUserData);
}

static void call_back_without_event(ur_event_handle_t event, ur_execution_info_t status, void *data) {
  urEventSetCallback_args *asked = data;
  asked->pfnNotify(NULL, status, asked->pUserData);
}

#define WRAP_CALLBACK(wrapper)                                                                               \
  do {                                                                                                       \
    a->pUserData = memcpy(malloc(sizeof *a), a, sizeof *a);                                                  \
    SET(a->pfnNotify, wrapper);                                                                              \
  } while (0)

/// The callback runs twice.
BEFORE(callback_twice, urEventSetCallback) { WRAP_CALLBACK(call_back_twice); }

/// The callback is told a status that it was not registered for.
BEFORE(callback_wrong_status, urEventSetCallback) { WRAP_CALLBACK(call_back_with_other_status); }

/// The callback is not told its event.
BEFORE(callback_without_event, urEventSetCallback) { WRAP_CALLBACK(call_back_without_event); }

/// A callback on an event that is already complete never runs.
INSTEAD(late_callback_never, urEventSetCallback) {
  ONLY_IF(is_complete(a->hEvent));
  return pretend(a);
}

/// Callbacks for anything but completion never run.
INSTEAD(early_states_never, urEventSetCallback) {
  ONLY_IF(a->execStatus != UR_EXECUTION_INFO_COMPLETE);
  return pretend(a);
}
