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
// A HIP event, recorded in a stream that waits for a word of host memory.
static ur_native_handle_t make_native_event(ur_context_handle_t context, ur_device_handle_t on, void **trigger) {
  (void)context;
  ur_native_handle_t native_device;
  void *stream, *event, *gate_on_device;
  int previous;
  CHECK(urDeviceGetNativeHandle(on, &native_device));
  NATIVE(hipGetDevice, (int *), &previous);
  NATIVE(hipSetDevice, (int), (int)native_device);
  if (!gates)
    NATIVE(hipHostMalloc, (void *, size_t, unsigned), &gates, 4 * MOST_GATES, /*Mapped | Coherent*/ 0x40000002);
  gates[gate_count] = 0;
  *trigger = (void *)&gates[gate_count++];
  NATIVE(hipHostGetDevicePointer, (void **, void *, unsigned), &gate_on_device, *trigger, 0);
  NATIVE(hipStreamCreateWithFlags, (void **, unsigned), &stream, /*NonBlocking*/ 1);
  NATIVE(hipEventCreateWithFlags, (void **, unsigned), &event, /*DisableTiming*/ 2);
  NATIVE(hipStreamWaitValue32, (void *, void *, uint32_t, unsigned, uint32_t), stream, gate_on_device, 1, /*Gte*/ 0, ~0u);
  NATIVE(hipEventRecord, (void *, void *), event, stream);
  NATIVE(hipSetDevice, (int), previous);
  return (ur_native_handle_t)event;
}

//: complete_event native_event
static void complete_native_event(void *trigger) { *(volatile uint32_t *)trigger = 1; }
