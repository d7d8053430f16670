/* Streams and events. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "standin.h"

hipError_t hipDeviceGetStreamPriorityRange(int *least, int *greatest) {
  return FORWARD(cuCtxGetStreamPriorityRange(least, greatest));
}

hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned flags, int priority) {
  return FORWARD(cuStreamCreateWithPriority((CUstream *)stream, flags, priority));
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
  return FORWARD(cuStreamCreate((CUstream *)stream, flags));
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  return FORWARD(cuStreamDestroy((CUstream)stream));
}

hipError_t hipStreamGetFlags(hipStream_t stream, unsigned *flags) {
  return FORWARD(cuStreamGetFlags((CUstream)stream, flags));
}

hipError_t hipStreamGetPriority(hipStream_t stream, int *priority) {
  return FORWARD(cuStreamGetPriority((CUstream)stream, priority));
}

hipError_t hipStreamQuery(hipStream_t stream) { return FORWARD(cuStreamQuery((CUstream)stream)); }

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return FORWARD(cuStreamSynchronize((CUstream)stream));
}

static bool has_fault(const char *name) {
  const char *fault = getenv("URCTS_STANDIN_FAULT");
  return fault && strcmp(fault, name) == 0;
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
  if (has_fault("drop_wait"))
    return hipSuccess;
  return FORWARD(cuStreamWaitEvent((CUstream)stream, (CUevent)event, flags));
}

hipError_t hipStreamWaitValue32(hipStream_t stream, void *pointer, uint32_t value, unsigned flags,
                                uint32_t mask) {
  if (mask != UINT32_MAX)
    return refuse("hipStreamWaitValue32 with a mask");
  return FORWARD(cuStreamWaitValue32((CUstream)stream, (CUdeviceptr)pointer, value, flags));
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
  return FORWARD(cuEventCreate((CUevent *)event, flags));
}

hipError_t hipEventCreate(hipEvent_t *event) {
  return hipEventCreateWithFlags(event, hipEventDefault);
}

hipError_t hipEventDestroy(hipEvent_t event) { return FORWARD(cuEventDestroy((CUevent)event)); }

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return FORWARD(cuEventRecord((CUevent)event, (CUstream)stream));
}

hipError_t hipEventQuery(hipEvent_t event) { return FORWARD(cuEventQuery((CUevent)event)); }

hipError_t hipEventSynchronize(hipEvent_t event) {
  return FORWARD(cuEventSynchronize((CUevent)event));
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t end) {
  return FORWARD(cuEventElapsedTime(milliseconds, (CUevent)start, (CUevent)end));
}
