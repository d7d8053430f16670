//: before_leaving
// Pinned words that streams wait on. No stream is left waiting when the program ends.
enum { MOST_GATES = 1024 };
static volatile uint32_t *gates;
static size_t gate_count;

static void open_all_gates(void) {
  for (size_t i = 0; i < gate_count; i++)
    gates[i] = 1;
}

//: native_event driver
// A CUDA event, recorded in a stream that waits for a word of host memory.
static ur_native_handle_t make_native_event(ur_context_handle_t context, ur_device_handle_t on, void **trigger) {
  (void)on;
  ur_native_handle_t native_context;
  void *stream, *event, *popped;
  uint64_t gate_on_device;
  CHECK(urContextGetNativeHandle(context, &native_context));
  NATIVE(cuCtxPushCurrent_v2, (uintptr_t), native_context);
  if (!gates)
    NATIVE(cuMemHostAlloc, (void *, size_t, unsigned), &gates, 4 * MOST_GATES, /*PORTABLE | DEVICEMAP*/ 3);
  gates[gate_count] = 0;
  *trigger = (void *)&gates[gate_count++];
  NATIVE(cuMemHostGetDevicePointer_v2, (uint64_t *, void *, unsigned), &gate_on_device, *trigger, 0);
  NATIVE(cuStreamCreate, (void **, unsigned), &stream, /*NON_BLOCKING*/ 1);
  NATIVE(cuEventCreate, (void **, unsigned), &event, /*DISABLE_TIMING*/ 2);
  NATIVE(cuStreamWaitValue32_v2, (void *, uint64_t, uint32_t, unsigned), stream, gate_on_device, 1, /*GEQ*/ 0);
  NATIVE(cuEventRecord, (void *, void *), event, stream);
  NATIVE(cuCtxPopCurrent_v2, (void **), &popped);
  return (ur_native_handle_t)event;
}

//: complete_event native_event
static void complete_native_event(void *trigger) { *(volatile uint32_t *)trigger = 1; }
