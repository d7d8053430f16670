/* Allocations, what is known about a pointer, and hints. */
#include <stdint.h>

#include "standin.h"

/* Unlike CUDA, HIP answers a request for no bytes with a null pointer and success. */
hipError_t hipMalloc(void **pointer, size_t size) {
  *pointer = NULL;
  return size ? FORWARD(cuMemAlloc((CUdeviceptr *)pointer, size)) : hipSuccess;
}

hipError_t hipHostMalloc(void **pointer, size_t size, unsigned flags) {
  *pointer = NULL;
  return size ? FORWARD(cuMemHostAlloc(pointer, size, CU_MEMHOSTALLOC_DEVICEMAP)) : hipSuccess;
}

hipError_t hipMemGetInfo(size_t *free, size_t *total) { return FORWARD(cuMemGetInfo(free, total)); }

/* Oversubscribing managed memory can hang a card, so CUDA is never asked to. */
hipError_t hipMallocManaged(void **pointer, size_t size, unsigned flags) {
  size_t free, total;
  TRY(hipMemGetInfo(&free, &total));
  if (size > free)
    return hipErrorOutOfMemory;
  return FORWARD(cuMemAllocManaged((CUdeviceptr *)pointer, size, flags));
}

hipError_t hipFree(void *pointer) {
  return pointer ? FORWARD(cuMemFree((CUdeviceptr)pointer)) : hipSuccess;
}

hipError_t hipHostFree(void *pointer) {
  return pointer ? FORWARD(cuMemFreeHost(pointer)) : hipSuccess;
}

hipError_t hipHostRegister(void *pointer, size_t size, unsigned flags) {
  return FORWARD(cuMemHostRegister(pointer, size, flags));
}

hipError_t hipHostUnregister(void *pointer) { return FORWARD(cuMemHostUnregister(pointer)); }

hipError_t hipHostGetDevicePointer(void **on_device, void *on_host, unsigned flags) {
  return FORWARD(cuMemHostGetDevicePointer((CUdeviceptr *)on_device, on_host, flags));
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t *found, const void *pointer) {
  *found = (hipPointerAttribute_t){.type = hipMemoryTypeUnregistered};
  unsigned type = 0;
  CUpointer_attribute questions[] = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
      CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER};
  void *answers[] = {&type, &found->isManaged, &found->devicePointer, &found->hostPointer};
  TRY(FORWARD(cuPointerGetAttributes(4, questions, answers, (CUdeviceptr)pointer)));

  if (!type) {
    found->device = hipInvalidDeviceId;
    return hipSuccess;
  }
  if (found->isManaged)
    found->type = hipMemoryTypeManaged;
  else if (type == CU_MEMORYTYPE_DEVICE)
    found->type = hipMemoryTypeDevice;
  else
    found->type = hipMemoryTypeHost;
  return FORWARD(cuPointerGetAttribute(&found->device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                       (CUdeviceptr)pointer));
}

static hipError_t ask(void *answer, CUpointer_attribute question, const void *pointer) {
  return FORWARD(cuPointerGetAttribute(answer, question, (CUdeviceptr)pointer));
}

hipError_t hipMemPtrGetInfo(void *pointer, size_t *size) {
  return ask(size, CU_POINTER_ATTRIBUTE_RANGE_SIZE, pointer);
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t *base, size_t *size, hipDeviceptr_t pointer) {
  TRY(ask(base, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, pointer));
  return hipMemPtrGetInfo(pointer, size);
}

hipError_t hipPointerGetAttribute(void *answer, hipPointer_attribute question, void *pointer) {
  size_t size;
  hipPointerAttribute_t found;
  switch (question) {
  case HIP_POINTER_ATTRIBUTE_MEMORY_TYPE:
    TRY(hipPointerGetAttributes(&found, pointer));
    if (found.type == hipMemoryTypeUnregistered)
      found.type = is_array(pointer) ? hipMemoryTypeArray : 0;
    /* ROCm keeps managed memory as fine-grained memory of the host. */
    *(unsigned *)answer = found.isManaged ? hipMemoryTypeHost : found.type;
    return found.type ? hipSuccess : hipErrorInvalidValue;
  case HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    return ask(answer, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, pointer);
  case HIP_POINTER_ATTRIBUTE_RANGE_SIZE:
    /* The adapter leaves room for 32 bits here, where CUDA would write 64. */
    TRY(hipMemPtrGetInfo(pointer, &size));
    if (size > UINT32_MAX)
      return refuse("the range size of an allocation above 4 GiB");
    *(uint32_t *)answer = (uint32_t)size;
    return hipSuccess;
  default:
    return refuse("hipPointerGetAttribute for this attribute");
  }
}

static CUmemLocation location_of(int device) {
  if (device == hipCpuDeviceId)
    return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST};
  return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device};
}

hipError_t hipMemPrefetchAsync(const void *pointer, size_t size, int device, hipStream_t stream) {
  return FORWARD(
      cuMemPrefetchAsync_v2((CUdeviceptr)pointer, size, location_of(device), 0, (CUstream)stream));
}

hipError_t hipMemAdvise(const void *pointer, size_t size, hipMemoryAdvise advice, int device) {
  /* Coarse grain only permits weaker coherence. CUDA's managed memory stays fully coherent. */
  if (advice == hipMemAdviseSetCoarseGrain || advice == hipMemAdviseUnsetCoarseGrain)
    return hipSuccess;
  return FORWARD(
      cuMemAdvise_v2((CUdeviceptr)pointer, size, (CUmem_advise)advice, location_of(device)));
}
