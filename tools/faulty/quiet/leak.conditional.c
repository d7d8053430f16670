// Leaks, on one path of several. The ceiling is in leak.c.

/// The slow path, for a pattern that is not a power of two, leaks its staging copy.
AFTER(slow_fill_leaks, urEnqueueUSMFill) {
  ONLY_IF(a->patternSize & (a->patternSize - 1));
  changed = leak_memory(a->size);
}

/// A wait list of more than eight events keeps a reference to each of the later ones for ever.
AFTER(spilled_events_pinned, urEnqueueEventsWaitWithBarrier) {
  for (uint32_t i = 8; i < a->numEventsInWaitList; i++)
    changed |= !REAL(urEventRetain)(a->phEventWaitList[i]);
}

/// The event of a blocking call has a reference that nobody releases.
AFTER(blocking_event_pinned, urEnqueueMemBufferReadRect) {
  ONLY_IF(a->$blocking && a->phEvent);
  changed = !REAL(urEventRetain)(*a->phEvent);
}

/// A callback keeps a reference to its event for ever.
AFTER(callback_pins_event, urEventSetCallback) { changed = !REAL(urEventRetain)(a->hEvent); }

/// A launch keeps a reference to each of its samplers for ever.
AFTER(sampler_pinned, urEnqueueKernelLaunchWithArgsExp) {
  for (uint32_t i = 0; i < a->numArgs; i++)
    if (a->pArgs[i].type == UR_EXP_KERNEL_ARG_TYPE_SAMPLER)
      changed |= !REAL(urSamplerRetain)(a->pArgs[i].value.sampler);
}

/// A link keeps a reference to each of its objects for ever.
AFTER(objects_pinned, urProgramLink) {
  for (uint32_t i = 0; i < a->count; i++)
    changed |= !REAL(urProgramRetain)(a->phPrograms[i]);
}

/// Asking for a kernel that does not exist keeps a reference to the program for ever.
ON_ERROR(failure_pins_program, urKernelCreate) { changed = !REAL(urProgramRetain)(a->hProgram); }

/// Memory that was allocated with an alignment is not freed.
AFTER(aligned_not_freed, urUSMSharedAlloc) { NOTE(*a->ppMem, a->pUSMDesc && a->pUSMDesc->align); }

ALSO(aligned_not_freed, urUSMFree) {
  ONLY_IF(FORGET(a->pMem) && leaks_usm(a, UR_USM_TYPE_SHARED));
  return pretend(a);
}
