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

//: complete_event native_event
static void complete_native_event(void *trigger) {
  NATIVE(clSetUserEventStatus, (void *, int), trigger, /*CL_COMPLETE*/ 0);
}

//: failed_event native_event
static ur_event_handle_t failed_event(ur_context_handle_t context) {
  void *user_event;
  ur_event_handle_t event;
  ur_native_handle_t native = make_native_event(context, NULL, &user_event);
  NATIVE(clSetUserEventStatus, (void *, int), user_event, /*CL_OUT_OF_RESOURCES*/ -5);
  CHECK(urEventCreateWithNativeHandle(native, context, NULL, &event));
  return event;
}
