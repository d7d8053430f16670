/* A libcuda.so.1 that presents the first card as two devices, each with a context of its own.
 *
 * It defines only the functions that name a device. The linker finds the others in the real driver,
 * on which this library depends under another name.
 */
#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "real.h"

enum { CARD = 0, SECOND = 1, DEVICES = 2 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUcontext second_context; /* Made at first use, and kept until the process ends. */
static bool peer_enabled[DEVICES];

/* Any other ordinal stays invalid. */
static CUdevice card(CUdevice device) {
  return device == SECOND ? CARD : device > SECOND ? 1 << 20 : device;
}

static CUmemLocation on_card(CUmemLocation location) {
  if (location.type == CU_MEM_LOCATION_TYPE_DEVICE)
    location.id = card(location.id);
  return location;
}

static CUdevice device_of(CUcontext context) {
  return context && context == second_context ? SECOND : CARD;
}

CUresult cuDeviceGetCount(int *count) {
  CUresult result = REAL(cuDeviceGetCount)(count);
  if (!result && *count)
    *count = DEVICES;
  return result;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  CUresult result = REAL(cuDeviceGet)(device, card(ordinal));
  if (!result)
    *device = ordinal;
  return result;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  char real[128];
  CUresult result = REAL(cuDeviceGetName)(real, sizeof real, card(device));
  if (!result)
    snprintf(name, size, "urcts stand-in %d of 2 on %s", device + 1, real);
  return result;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
  CUresult result = REAL(cuDeviceGetUuid_v2)(uuid, card(device));
  if (!result)
    uuid->bytes[sizeof uuid->bytes - 1] ^= device;
  return result;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  return REAL(cuDeviceGetAttribute)(value, attribute, card(device));
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
  return REAL(cuDeviceTotalMem)(bytes, card(device));
}

CUresult cuDeviceGetLuid(char *luid, unsigned *mask, CUdevice device) {
  return REAL(cuDeviceGetLuid)(luid, mask, card(device));
}

CUresult cuDeviceGetPCIBusId(char *address, int size, CUdevice device) {
  return REAL(cuDeviceGetPCIBusId)(address, size, card(device));
}

/* Contexts. */

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  if (device != SECOND)
    return REAL(cuDevicePrimaryCtxRetain)(context, card(device));
  CUresult result = CUDA_SUCCESS;
  pthread_mutex_lock(&lock);
  if (!second_context) /* Making a context also pushes it, which retaining one does not. */
    result = REAL(cuCtxCreate)(&second_context, 0, CARD) ?: REAL(cuCtxPopCurrent)(context);
  *context = second_context;
  pthread_mutex_unlock(&lock);
  return result;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return device == SECOND ? CUDA_SUCCESS : REAL(cuDevicePrimaryCtxRelease)(card(device));
}

CUresult cuCtxGetDevice(CUdevice *device) {
  CUcontext context;
  CUresult result = REAL(cuCtxGetDevice)(device) ?: REAL(cuCtxGetCurrent)(&context);
  if (!result)
    *device = device_of(context);
  return result;
}

/* Peers. One card always reaches its own memory, so only the rules of these calls are kept. */

CUresult cuDeviceGetP2PAttribute(int *value, CUdevice_P2PAttribute attribute, CUdevice from,
                                 CUdevice to) {
  if (from == to || card(from) != CARD || card(to) != CARD)
    return CUDA_ERROR_INVALID_DEVICE;
  *value = attribute != CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK;
  return CUDA_SUCCESS;
}

static CUresult set_peer_access(CUcontext peer, bool enabled) {
  CUdevice own;
  CUresult result = cuCtxGetDevice(&own);
  if (result)
    return result;
  if (own == device_of(peer))
    return enabled ? CUDA_ERROR_PEER_ACCESS_UNSUPPORTED : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
  if (__atomic_exchange_n(&peer_enabled[own], enabled, __ATOMIC_SEQ_CST) != enabled)
    return CUDA_SUCCESS;
  return enabled ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return flags ? CUDA_ERROR_INVALID_VALUE : set_peer_access(peer, true);
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) { return set_peer_access(peer, false); }

/* Memory. An allocation belongs to the device of the context that made it. */

CUresult cuPointerGetAttribute(void *answer, CUpointer_attribute question, CUdeviceptr pointer) {
  CUcontext context;
  CUresult result = REAL(cuPointerGetAttribute)(answer, question, pointer);
  if (!result && question == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL &&
      !REAL(cuPointerGetAttribute)(&context, CU_POINTER_ATTRIBUTE_CONTEXT, pointer))
    *(int *)answer = device_of(context);
  return result;
}

CUresult cuMemPrefetchAsync(CUdeviceptr pointer, size_t size, CUdevice device, CUstream stream) {
  return REAL(cuMemPrefetchAsync)(pointer, size, card(device), stream);
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr pointer, size_t size, CUmemLocation location,
                               unsigned flags, CUstream stream) {
  return REAL(cuMemPrefetchAsync_v2)(pointer, size, on_card(location), flags, stream);
}

CUresult cuMemAdvise(CUdeviceptr pointer, size_t size, CUmem_advise advice, CUdevice device) {
  return REAL(cuMemAdvise)(pointer, size, advice, card(device));
}

CUresult cuMemAdvise_v2(CUdeviceptr pointer, size_t size, CUmem_advise advice,
                        CUmemLocation location) {
  return REAL(cuMemAdvise_v2)(pointer, size, advice, on_card(location));
}

CUresult cuMemGetAllocationGranularity(size_t *size, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags option) {
  CUmemAllocationProp wanted = *properties;
  wanted.location = on_card(wanted.location);
  return REAL(cuMemGetAllocationGranularity)(size, &wanted, option);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *properties, unsigned long long flags) {
  CUmemAllocationProp wanted = *properties;
  wanted.location = on_card(wanted.location);
  return REAL(cuMemCreate)(handle, size, &wanted, flags);
}

CUresult cuMemSetAccess(CUdeviceptr start, size_t size, const CUmemAccessDesc *access,
                        size_t count) {
  CUresult result = count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  for (size_t i = 0; !result && i < count; ++i) {
    CUmemAccessDesc wanted = {on_card(access[i].location), access[i].flags};
    result = REAL(cuMemSetAccess)(start, size, &wanted, 1);
  }
  return result;
}

CUresult cuMemGetAccess(unsigned long long *flags, const CUmemLocation *location,
                        CUdeviceptr start) {
  CUmemLocation where = on_card(*location);
  return REAL(cuMemGetAccess)(flags, &where, start);
}

CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties) {
  CUmemPoolProps wanted = *properties;
  wanted.location = on_card(wanted.location);
  return REAL(cuMemPoolCreate)(pool, &wanted);
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device) {
  return REAL(cuDeviceGetDefaultMemPool)(pool, card(device));
}

/* cuda-python, which the oracle uses, takes its functions from cuGetProcAddress. */

#define OWN(name) {#name, (void *)name}
static const struct {
  const char *name;
  void *address;
} OF_THE_ORACLE[] = {
    OWN(cuDeviceGetName),           OWN(cuDeviceGetAttribute),
    OWN(cuDeviceTotalMem),          OWN(cuDeviceGetPCIBusId),
    OWN(cuDevicePrimaryCtxRetain),  OWN(cuCtxGetDevice),
    OWN(cuDevicePrimaryCtxRelease), OWN(cuPointerGetAttribute),
    OWN(cuMemCreate),               OWN(cuMemSetAccess),
    {"cuDeviceGetUuid", (void *)cuDeviceGetUuid_v2},
};

CUresult cuGetProcAddress(const char *name, void **address, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *status) {
  CUresult result = REAL(cuGetProcAddress)(name, address, version, flags, status);
  for (size_t i = 0; !result && i < sizeof OF_THE_ORACLE / sizeof *OF_THE_ORACLE; ++i) {
    void *known; /* Another version of a function may have other parameters. */
    if (!strcmp(name, OF_THE_ORACLE[i].name) &&
        !REAL(cuGetProcAddress)(name, &known, CUDA_VERSION, flags, NULL) && known == *address)
      *address = OF_THE_ORACLE[i].address;
  }
  return result;
}
