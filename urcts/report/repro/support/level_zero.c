//: native_event driver
// A Level Zero event that the host signals.
static ur_native_handle_t make_native_event(ur_context_handle_t context, ur_device_handle_t on, void **trigger) {
  (void)on;
  struct { uint32_t stype; void *pNext; uint32_t flags, count; } pool_desc = {0x10, NULL, /*HOST_VISIBLE*/ 1, 1};
  struct { uint32_t stype; void *pNext; uint32_t index, signal, wait; } desc = {0x11, NULL, 0, /*HOST*/ 4, 4};
  ur_native_handle_t native_context;
  void *pool;
  CHECK(urContextGetNativeHandle(context, &native_context));
  NATIVE(zeInit, (uint32_t), /*GPU_ONLY*/ 1);
  NATIVE(zeEventPoolCreate, (uintptr_t, void *, uint32_t, void *, void **), native_context, &pool_desc, 0, NULL, &pool);
  NATIVE(zeEventCreate, (void *, void *, void **), pool, &desc, trigger);
  return (ur_native_handle_t)*trigger;
}

//: complete_event native_event
static void complete_native_event(void *trigger) { NATIVE(zeEventHostSignal, (void *), trigger); }
