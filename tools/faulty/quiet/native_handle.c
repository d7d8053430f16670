// Native handles.

#include <dlfcn.h>

/// Calls a function of the OpenCL library that the adapter uses.
static int opencl(const char *function, ur_native_handle_t object) {
  void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_NOLOAD);
  int (*call)(ur_native_handle_t) = library ? dlsym(library, function) : NULL;
  return call ? call(object) : -1;
}

#define SET_OWNED(owned)                                                                                     \
  do {                                                                                                       \
    EDIT(a->pProperties, 1);                                                                                 \
    SET(*(bool *)&a->pProperties->isNativeHandleOwned, owned);                                               \
  } while (0)

/// A handle that was handed over is never released.
BEFORE(ownership_ignored, WRAPS, urMemImageCreateWithNativeHandle) {
  ONLY_IF(a->pProperties);
  SET_OWNED(false);
}

/// A handle that was only lent is released with its wrapper.
BEFORE(lent_handle_released, WRAPS) {
  ONLY_IF(a->pProperties);
  SET_OWNED(true);
}

/// With no properties, a handle is taken to be owned.
BEFORE(owned_by_default, urMemBufferCreateWithNativeHandle, urEventCreateWithNativeHandle,
       urContextCreateWithNativeHandle, urQueueCreateWithNativeHandle) {
  __typeof__(*a->pProperties) owned = {.isNativeHandleOwned = true};
  ONLY_IF(!a->pProperties);
  ur_structure_type_t type = _Generic(a->pProperties,
      const ur_mem_native_properties_t *: UR_STRUCTURE_TYPE_MEM_NATIVE_PROPERTIES,
      const ur_event_native_properties_t *: UR_STRUCTURE_TYPE_EVENT_NATIVE_PROPERTIES,
      const ur_context_native_properties_t *: UR_STRUCTURE_TYPE_CONTEXT_NATIVE_PROPERTIES,
      const ur_queue_native_properties_t *: UR_STRUCTURE_TYPE_QUEUE_NATIVE_PROPERTIES);
  SET(a->pProperties, &owned);
  *(ur_structure_type_t *)EDIT(a->pProperties, 1) = type;
}

/// Asking for a buffer's native handle retains it.
AFTER(get_retains_buffer, urMemGetNativeHandle) { changed = !opencl("clRetainMemObject", *a->phNativeMem); }

/// Asking for a queue's native handle retains it.
AFTER(get_retains_queue, urQueueGetNativeHandle) {
  changed = !opencl("clRetainCommandQueue", *a->phNativeQueue);
}

/// A wrapped queue is a new queue, not the native one.
INSTEAD(wrapped_queue_is_new, urQueueCreateWithNativeHandle) {
  ONLY_IF(a->hDevice && !(a->pProperties && a->pProperties->isNativeHandleOwned));
  ur_queue_properties_t properties = {UR_STRUCTURE_TYPE_QUEUE_PROPERTIES};
  fire(a);
  return REAL(urQueueCreate)(a->hContext, a->hDevice, &properties, a->phQueue);
}

/// A wrapped buffer is a new buffer, not the native one.
AFTER(wrapped_buffer_is_new, urMemBufferCreateWithNativeHandle) {
  ur_mem_handle_t wrapped = *a->phMem;
  ONLY_IF(!(a->pProperties && a->pProperties->isNativeHandleOwned));
  ONLY_IF(
      !REAL(urMemBufferCreate)(a->hContext, UR_MEM_FLAG_READ_WRITE, buffer_size(wrapped), NULL, a->phMem));
  changed = !REAL(urMemRelease)(wrapped);
}

/// A wrapped event stays SUBMITTED for ever.
AFTER(wrapped_event_never_completes, urEventCreateWithNativeHandle) { NOTE(*a->phEvent, true); }

ALSO(wrapped_event_never_completes, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS) {
  ur_result_t result = forward(a);
  ur_event_status_t *status = a->pPropValue;
  if (result || !status || *status != UR_EVENT_STATUS_COMPLETE || !RECALL(a->hEvent))
    return result;
  *status = UR_EVENT_STATUS_SUBMITTED;
  return pretend(a);
}

ALSO(wrapped_event_never_completes, urEventRelease) { FORGET(a->hEvent); }

/// The round trip of a platform succeeds and writes nothing.
BEFORE(platform_unwritten, urPlatformCreateWithNativeHandle) {
  ur_platform_handle_t platform;
  SET(a->phPlatform, &platform);
}

/// A native handle that the adapter gave out is refused.
AFTER(own_handle_refused, urPlatformCreateWithNativeHandle, urDeviceCreateWithNativeHandle) {
  SET(result, UR_RESULT_ERROR_UNINITIALIZED);
}

/// The native handle of a platform is null.
AFTER(null_native_platform, urPlatformGetNativeHandle) { SET(*a->phNativePlatform, 0); }
