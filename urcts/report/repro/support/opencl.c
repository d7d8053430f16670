//: native_event driver
// An OpenCL user event.
static ur_native_handle_t make_native_event(ur_context_handle_t context, ur_device_handle_t on, void **trigger) {
  (void)on;
  ur_native_handle_t native_context;
  CHECK(urContextGetNativeHandle(context, &native_context));
  void *(*clCreateUserEvent)(uintptr_t, int *) = driver_function("clCreateUserEvent");
  int code;
  if (!(*trigger = clCreateUserEvent(native_context, &code)))
    leave(INCONCLUSIVE, "clCreateUserEvent returned %d", code);
  return (ur_native_handle_t)*trigger;
}

static void complete_native_event(void *trigger) {
  NATIVE(clSetUserEventStatus, (void *, int), trigger, /*CL_COMPLETE*/ 0);
}
