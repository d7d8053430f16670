/* Address ranges, and the physical memory that is mapped into them. */
#include "standin.h"

static CUmemLocation cuda_location(hipMemLocation location) {
  return (CUmemLocation){.type = (CUmemLocationType)location.type, .id = location.id};
}

static CUmemAllocationProp cuda_properties(const hipMemAllocationProp *properties) {
  return (CUmemAllocationProp){.type = (CUmemAllocationType)properties->type,
                               .location = cuda_location(properties->location)};
}

hipError_t hipMemGetAllocationGranularity(size_t *size, const hipMemAllocationProp *properties,
                                          hipMemAllocationGranularity_flags option) {
  CUmemAllocationProp wanted = cuda_properties(properties);
  return FORWARD(
      cuMemGetAllocationGranularity(size, &wanted, (CUmemAllocationGranularity_flags)option));
}

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t *handle, size_t size,
                        const hipMemAllocationProp *properties, unsigned long long flags) {
  CUmemAllocationProp wanted = cuda_properties(properties);
  return FORWARD(cuMemCreate((CUmemGenericAllocationHandle *)handle, size, &wanted, flags));
}

hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle) {
  return FORWARD(cuMemRelease((CUmemGenericAllocationHandle)handle));
}

hipError_t hipMemAddressReserve(void **start, size_t size, size_t alignment, void *hint,
                                unsigned long long flags) {
  return FORWARD(
      cuMemAddressReserve((CUdeviceptr *)start, size, alignment, (CUdeviceptr)hint, flags));
}

hipError_t hipMemAddressFree(void *start, size_t size) {
  return FORWARD(cuMemAddressFree((CUdeviceptr)start, size));
}

hipError_t hipMemMap(void *start, size_t size, size_t offset,
                     hipMemGenericAllocationHandle_t handle, unsigned long long flags) {
  if (offset)
    return refuse("hipMemMap with an offset");
  hipError_t result = FORWARD(
      cuMemMap((CUdeviceptr)start, size, offset, (CUmemGenericAllocationHandle)handle, flags));
  return result == hipErrorNotSupported ? refuse("hipMemMap of part of the memory") : result;
}

hipError_t hipMemUnmap(void *start, size_t size) {
  return FORWARD(cuMemUnmap((CUdeviceptr)start, size));
}

hipError_t hipMemSetAccess(void *start, size_t size, const hipMemAccessDesc *access, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    CUmemAccessDesc wanted = {.location = cuda_location(access[i].location),
                              .flags = (CUmemAccess_flags)access[i].flags};
    TRY(FORWARD(cuMemSetAccess((CUdeviceptr)start, size, &wanted, 1)));
  }
  return hipSuccess;
}

hipError_t hipMemGetAccess(unsigned long long *flags, const hipMemLocation *location, void *start) {
  CUmemLocation where = cuda_location(*location);
  return FORWARD(cuMemGetAccess(flags, &where, (CUdeviceptr)start));
}
