/* Start-up, errors and device queries.
 *
 * The stand-in offers CUDA's first device, and its second where that is the same card again.
 */
#include <pthread.h>
#include <string.h>

#include "standin.h"

static const char LABEL[] = "urcts stand-in";
static CUcontext contexts[2];
static int device_count = 1;
static CUresult start_result;
static _Thread_local int current_device;

static void start(void) {
  char name[128];
  start_result = cuInit(0) ?: cuDeviceGetName(name, sizeof name, 0);
  if (!start_result && strstr(name, LABEL))
    device_count = 2;
  for (int device = 0; device < device_count; ++device)
    start_result = start_result ?: cuDevicePrimaryCtxRetain(&contexts[device], device);
}

CUresult enter_context(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
  return start_result ?: cuCtxSetCurrent(contexts[current_device]);
}

static hipError_t check_device(int device) {
  TRY(as_hip(enter_context()));
  return device >= 0 && device < device_count ? hipSuccess : hipErrorInvalidDevice;
}

hipError_t hipInit(unsigned flags) { return flags ? hipErrorInvalidValue : check_device(0); }

hipError_t hipSetDevice(int device) {
  TRY(check_device(device));
  current_device = device;
  return hipSuccess;
}

hipError_t hipGetDeviceCount(int *count) {
  *count = enter_context() == CUDA_SUCCESS ? device_count : 0;
  return *count ? hipSuccess : hipErrorNoDevice;
}

hipError_t hipDeviceGet(hipDevice_t *device, int ordinal) {
  *device = ordinal;
  return check_device(ordinal);
}

hipError_t hipGetDevice(int *device) { return hipDeviceGet(device, current_device); }

hipError_t hipDeviceSynchronize(void) { return FORWARD(cuCtxSynchronize()); }

hipError_t hipRuntimeGetVersion(int *version) {
  *version = HIP_VERSION;
  return hipSuccess;
}

hipError_t hipDriverGetVersion(int *version) { return hipRuntimeGetVersion(version); }

const char *hipGetErrorName(hipError_t error) {
  const char *name;
  return cuGetErrorName((CUresult)error, &name) == CUDA_SUCCESS ? name : "hipErrorUnknown";
}

const char *hipGetErrorString(hipError_t error) {
  const char *text;
  return cuGetErrorString((CUresult)error, &text) == CUDA_SUCCESS ? text : "unknown error";
}

hipError_t hipDeviceGetName(char *name, int size, hipDevice_t device) {
  char card[128];
  TRY(check_device(device));
  TRY(as_hip(cuDeviceGetName(card, sizeof card, device)));
  if (strstr(card, LABEL))
    snprintf(name, size, "%s", card);
  else
    snprintf(name, size, "%s on %s", LABEL, card);
  return hipSuccess;
}

hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t device) {
  return FORWARD(cuDeviceTotalMem(bytes, device));
}

hipError_t hipDeviceGetUuid(hipUUID *uuid, hipDevice_t device) {
  return FORWARD(cuDeviceGetUuid_v2((CUuuid *)uuid, device));
}

hipError_t hipDeviceGetPCIBusId(char *address, int size, int device) {
  return FORWARD(cuDeviceGetPCIBusId(address, size, device));
}

#define ATTRIBUTE(hip, cuda)                                                                       \
  case hipDeviceAttribute##hip:                                                                    \
    return as_hip(cuDeviceGetAttribute(value, CU_DEVICE_ATTRIBUTE_##cuda, device))

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device) {
  TRY(check_device(device));
  switch (attribute) {
    ATTRIBUTE(ClockRate, CLOCK_RATE);
    ATTRIBUTE(ComputeCapabilityMajor, COMPUTE_CAPABILITY_MAJOR);
    ATTRIBUTE(ComputeCapabilityMinor, COMPUTE_CAPABILITY_MINOR);
    ATTRIBUTE(ConcurrentManagedAccess, CONCURRENT_MANAGED_ACCESS);
    ATTRIBUTE(EccEnabled, ECC_ENABLED);
    ATTRIBUTE(Integrated, INTEGRATED);
    ATTRIBUTE(L2CacheSize, L2_CACHE_SIZE);
    ATTRIBUTE(ManagedMemory, MANAGED_MEMORY);
    ATTRIBUTE(MaxBlockDimX, MAX_BLOCK_DIM_X);
    ATTRIBUTE(MaxBlockDimY, MAX_BLOCK_DIM_Y);
    ATTRIBUTE(MaxBlockDimZ, MAX_BLOCK_DIM_Z);
    ATTRIBUTE(MaxGridDimX, MAX_GRID_DIM_X);
    ATTRIBUTE(MaxGridDimY, MAX_GRID_DIM_Y);
    ATTRIBUTE(MaxGridDimZ, MAX_GRID_DIM_Z);
    ATTRIBUTE(MaxRegistersPerBlock, MAX_REGISTERS_PER_BLOCK);
    ATTRIBUTE(MaxSharedMemoryPerBlock, MAX_SHARED_MEMORY_PER_BLOCK);
    ATTRIBUTE(MaxTexture1DLinear, MAXIMUM_TEXTURE1D_LINEAR_WIDTH);
    ATTRIBUTE(MaxTexture1DWidth, MAXIMUM_TEXTURE1D_WIDTH);
    ATTRIBUTE(MaxTexture2DHeight, MAXIMUM_TEXTURE2D_HEIGHT);
    ATTRIBUTE(MaxTexture2DWidth, MAXIMUM_TEXTURE2D_WIDTH);
    ATTRIBUTE(MaxTexture3DDepth, MAXIMUM_TEXTURE3D_DEPTH);
    ATTRIBUTE(MaxTexture3DHeight, MAXIMUM_TEXTURE3D_HEIGHT);
    ATTRIBUTE(MaxTexture3DWidth, MAXIMUM_TEXTURE3D_WIDTH);
    ATTRIBUTE(MaxThreadsPerBlock, MAX_THREADS_PER_BLOCK);
    ATTRIBUTE(MemoryBusWidth, GLOBAL_MEMORY_BUS_WIDTH);
    ATTRIBUTE(MemoryClockRate, MEMORY_CLOCK_RATE);
    ATTRIBUTE(MultiprocessorCount, MULTIPROCESSOR_COUNT);
    ATTRIBUTE(PageableMemoryAccess, PAGEABLE_MEMORY_ACCESS);
    ATTRIBUTE(PciDeviceId, PCI_DEVICE_ID);
    ATTRIBUTE(TextureAlignment, TEXTURE_ALIGNMENT);
    ATTRIBUTE(TexturePitchAlignment, TEXTURE_PITCH_ALIGNMENT);
    ATTRIBUTE(TotalConstantMemory, TOTAL_CONSTANT_MEMORY);
    ATTRIBUTE(VirtualMemoryManagementSupported, VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED);
    ATTRIBUTE(WarpSize, WARP_SIZE);
  case hipDeviceAttributeImageSupport:
  case hipDeviceAttributeCanUseStreamWaitValue:
    *value = 1;
    return hipSuccess;
  default:
    return refuse("hipDeviceGetAttribute for this attribute");
  }
}

hipError_t hipDeviceComputeCapability(int *major, int *minor, hipDevice_t device) {
  TRY(hipDeviceGetAttribute(major, hipDeviceAttributeComputeCapabilityMajor, device));
  return hipDeviceGetAttribute(minor, hipDeviceAttributeComputeCapabilityMinor, device);
}

/* Fills the fields that the adapter and the suite read. The rest are zero. */
hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
  memset(properties, 0, sizeof *properties);
  TRY(hipDeviceGetName(properties->name, sizeof properties->name, device));
  TRY(hipDeviceComputeCapability(&properties->major, &properties->minor, device));
  snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "sm_%d%d", properties->major,
           properties->minor);
  properties->arch.hasDoubles = 1;
  properties->arch.hasGlobalInt64Atomics = 1;
  properties->arch.hasSharedInt64Atomics = 1;
  return hipSuccess;
}

/* HIP does not let a device be its own peer. */
hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags) {
  TRY(check_device(peer == current_device ? -1 : peer));
  return as_hip(cuCtxEnablePeerAccess(contexts[peer], flags));
}

hipError_t hipDeviceDisablePeerAccess(int peer) {
  TRY(check_device(peer == current_device ? -1 : peer));
  return as_hip(cuCtxDisablePeerAccess(contexts[peer]));
}

hipError_t hipDeviceGetP2PAttribute(int *value, hipDeviceP2PAttr attribute, int from, int to) {
  TRY(check_device(from));
  TRY(check_device(to));
  /* CUDA counts the same attributes from 1. */
  return as_hip(cuDeviceGetP2PAttribute(value, (CUdevice_P2PAttribute)(attribute + 1), from, to));
}
