// What quiet faults ask of the real runtime, and what they remember between calls.
#pragma once

#include "faulty.h"

#define MIB ((size_t)1 << 20)

/// The real answer to a query of a fixed size; zero if there is none.
#define ASK(type, function, ...)                                                                             \
  ({                                                                                                         \
    type answer = 0;                                                                                         \
    REAL(function)(__VA_ARGS__, sizeof answer, &answer, NULL);                                               \
    answer;                                                                                                  \
  })

static bool queue_has(ur_queue_handle_t queue, ur_queue_flags_t flag) {
  return ASK(ur_queue_flags_t, urQueueGetInfo, queue, UR_QUEUE_INFO_FLAGS) & flag;
}

static bool is_out_of_order(ur_queue_handle_t queue) {
  return queue_has(queue, UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static ur_context_handle_t context_of(ur_queue_handle_t queue) {
  return ASK(ur_context_handle_t, urQueueGetInfo, queue, UR_QUEUE_INFO_CONTEXT);
}

static ur_device_handle_t device_of(ur_queue_handle_t queue) {
  return ASK(ur_device_handle_t, urQueueGetInfo, queue, UR_QUEUE_INFO_DEVICE);
}

static bool is_complete(ur_event_handle_t event) {
  return ASK(ur_event_status_t, urEventGetInfo, event, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS) ==
         UR_EVENT_STATUS_COMPLETE;
}

static bool any_pending(const ur_event_handle_t *events, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!is_complete(events[i]))
      return true;
  return false;
}

static bool is_last_event_reference(ur_event_handle_t event) {
  return ASK(uint32_t, urEventGetInfo, event, UR_EVENT_INFO_REFERENCE_COUNT) == 1;
}

static ur_usm_type_t usm_type(ur_context_handle_t context, const void *pointer) {
  return ASK(ur_usm_type_t, urUSMGetMemAllocInfo, context, pointer, UR_USM_ALLOC_INFO_TYPE);
}

static size_t buffer_size(ur_mem_handle_t buffer) {
  return ASK(size_t, urMemGetInfo, buffer, UR_MEM_INFO_SIZE);
}

/// A second in-order queue beside this one, for the caller to release.
static ur_queue_handle_t side_queue(ur_queue_handle_t queue) {
  ur_queue_properties_t properties = {UR_STRUCTURE_TYPE_QUEUE_PROPERTIES};
  ur_queue_handle_t side = NULL;
  REAL(urQueueCreate)(context_of(queue), device_of(queue), &properties, &side);
  return side;
}

// Notes: one number for each fault and key (a handle or a pointer). Zero means none.

enum { NOTE_BUCKETS = 4093 };

static struct note {
  const char *fault;
  const void *key;
  uintptr_t value;
  struct note *next;
} *notes[NOTE_BUCKETS];
static pthread_mutex_t notes_lock = PTHREAD_MUTEX_INITIALIZER;

static uintptr_t use_note(void *args, const void *key, const uintptr_t *new_value) {
  const char *fault = ((struct call *)args)->hook->fault;
  pthread_mutex_lock(&notes_lock);
  struct note **link = &notes[(uintptr_t)key % NOTE_BUCKETS];
  while (*link && ((*link)->fault != fault || (*link)->key != key))
    link = &(*link)->next;
  struct note *note = *link;
  uintptr_t old_value = note ? note->value : 0;
  if (new_value && note) {
    *link = note->next;
    free(note);
  }
  if (new_value && *new_value) {
    note = malloc(sizeof *note);
    *note = (struct note){fault, key, *new_value, *link};
    *link = note;
  }
  pthread_mutex_unlock(&notes_lock);
  return old_value;
}

#define RECALL(key) use_note(a, key, NULL)
/// Gives the value that it replaces.
#define NOTE(key, value) use_note(a, key, &(uintptr_t){(uintptr_t)(value)})
#define FORGET(key) NOTE(key, 0)
