// Native handles, for some objects only.

/// A sub-buffer gives its parent's native handle.
AFTER(sub_buffer_gives_parent, urMemGetNativeHandle) {
  ONLY_IF(RECALL(a->hMem));
  SET(*a->phNativeMem, RECALL(a->hMem));
}

ALSO(sub_buffer_gives_parent, urMemBufferPartition) {
  ur_native_handle_t parent;
  ur_result_t result = forward(a);
  if (!result && !REAL(urMemGetNativeHandle)(a->hBuffer, NULL, &parent))
    NOTE(*a->phMem, parent);
  return result;
}

ALSO(sub_buffer_gives_parent, urMemRelease) { FORGET(a->hMem); }

/// A wrapped queue is said to have no flags.
AFTER(wrapped_queue_flags_lost, urQueueCreateWithNativeHandle) { NOTE(*a->phQueue, true); }

ALSO(wrapped_queue_flags_lost, UR_QUEUE_INFO_FLAGS) {
  ur_result_t result = forward(a);
  ur_queue_flags_t *flags = a->pPropValue;
  if (result || !flags || !*flags || !RECALL(a->hQueue))
    return result;
  *flags = 0;
  return pretend(a);
}

/// Finishing a wrapped queue waits only if something was enqueued through the wrapper.
AFTER(wrapped_finish_skips_native_work, urQueueCreateWithNativeHandle) { NOTE(*a->phQueue, true); }

ALSO(wrapped_finish_skips_native_work, urQueueFinish) {
  ONLY_IF(RECALL(a->hQueue) && is_busy(a->hQueue));
  return pretend(a);
}

ALSO(wrapped_finish_skips_native_work, ENQUEUES) { FORGET(a->hQueue); }

ALSO(wrapped_queue_flags_lost | wrapped_finish_skips_native_work, urQueueRelease) { FORGET(a->hQueue); }

/// Asking again for a kernel's native handle retains it.
AFTER(second_get_retains, urKernelGetNativeHandle) {
  ONLY_IF(NOTE(a->hKernel, true));
  changed = !opencl("clRetainKernel", *a->phNativeKernel);
}

ALSO(second_get_retains, urKernelRelease) { FORGET(a->hKernel); }
