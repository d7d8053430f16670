/* Copies and fills. Addresses are unified, so a pointer tells the direction of its copy. */
#include "standin.h"

hipError_t hipMemcpyAsync(void *dst, const void *src, size_t size, hipMemcpyKind kind,
                          hipStream_t stream) {
  return FORWARD(cuMemcpyAsync((CUdeviceptr)dst, (CUdeviceptr)src, size, (CUstream)stream));
}

hipError_t hipMemcpyHtoDAsync(void *dst, const void *src, size_t size, hipStream_t stream) {
  return hipMemcpyAsync(dst, src, size, hipMemcpyHostToDevice, stream);
}

hipError_t hipMemcpyDtoHAsync(void *dst, void *src, size_t size, hipStream_t stream) {
  return hipMemcpyAsync(dst, src, size, hipMemcpyDeviceToHost, stream);
}

hipError_t hipMemcpyDtoDAsync(void *dst, void *src, size_t size, hipStream_t stream) {
  return hipMemcpyAsync(dst, src, size, hipMemcpyDeviceToDevice, stream);
}

/* CUDA's own blocking copy may return while the bytes are still on their way. */
hipError_t hipMemcpy(void *dst, const void *src, size_t size, hipMemcpyKind kind) {
  TRY(hipMemcpyAsync(dst, src, size, kind, NULL));
  return hipStreamSynchronize(NULL);
}

hipError_t hipMemcpyHtoD(void *dst, const void *src, size_t size) {
  return hipMemcpy(dst, src, size, hipMemcpyHostToDevice);
}

/* A pitched copy has to be told which of its ends is ordinary host memory. */
static hipError_t memory_type(const void *pointer, CUmemorytype *type) {
  hipPointerAttribute_t found;
  TRY(hipPointerGetAttributes(&found, pointer));
  *type = found.type == hipMemoryTypeUnregistered ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_UNIFIED;
  return hipSuccess;
}

/* CUDA wants an origin to lie within its row, so it is given the first byte and no origin. */
static char *first_byte(hipPitchedPtr memory, hipPos origin) {
  return (char *)memory.ptr + (origin.z * memory.ysize + origin.y) * memory.pitch + origin.x;
}

hipError_t describe_copy(const hipMemcpy3DParms *from, CUDA_MEMCPY3D *copy) {
  if (from->srcArray || from->dstArray)
    return refuse("copies of images in a graph");
  char *src = first_byte(from->srcPtr, from->srcPos);
  char *dst = first_byte(from->dstPtr, from->dstPos);
  *copy = (CUDA_MEMCPY3D){
      .srcHost = src,
      .srcDevice = (CUdeviceptr)src,
      .srcPitch = from->srcPtr.pitch,
      .srcHeight = from->srcPtr.ysize,
      .dstHost = dst,
      .dstDevice = (CUdeviceptr)dst,
      .dstPitch = from->dstPtr.pitch,
      .dstHeight = from->dstPtr.ysize,
      .WidthInBytes = from->extent.width,
      .Height = from->extent.height,
      .Depth = from->extent.depth,
  };
  TRY(memory_type(from->srcPtr.ptr, &copy->srcMemoryType));
  return memory_type(from->dstPtr.ptr, &copy->dstMemoryType);
}

/* One end of a copy. An array keeps its origin; other memory is given by its first byte. */
#define DESCRIBE_END(to, from, end)                                                                \
  if (from->end##MemoryType == hipMemoryTypeArray) {                                               \
    to.end##MemoryType = CU_MEMORYTYPE_ARRAY;                                                      \
    to.end##Array = (CUarray)from->end##Array;                                                     \
    to.end##XInBytes = from->end##XInBytes, to.end##Y = from->end##Y, to.end##Z = from->end##Z;    \
  } else {                                                                                         \
    void *base = from->end##MemoryType == hipMemoryTypeHost ? (void *)from->end##Host              \
                                                            : from->end##Device;                   \
    to.end##Pitch = from->end##Pitch ?: from->WidthInBytes;                                        \
    to.end##Height = from->end##Height ?: from->Height;                                            \
    hipPitchedPtr memory = {.ptr = base, .pitch = to.end##Pitch, .ysize = to.end##Height};         \
    to.end##Host = first_byte(memory, (hipPos){from->end##XInBytes, from->end##Y, from->end##Z});  \
    to.end##Device = (CUdeviceptr)to.end##Host;                                                    \
    TRY(memory_type(base, &to.end##MemoryType));                                                   \
  }

hipError_t hipDrvMemcpy3DAsync(const HIP_MEMCPY3D *wanted, hipStream_t stream) {
  CUDA_MEMCPY3D copy = {
      .WidthInBytes = wanted->WidthInBytes, .Height = wanted->Height, .Depth = wanted->Depth};
  DESCRIBE_END(copy, wanted, src)
  DESCRIBE_END(copy, wanted, dst)
  return FORWARD(cuMemcpy3DAsync(&copy, (CUstream)stream));
}

hipError_t hipDrvMemcpy3D(const HIP_MEMCPY3D *wanted) {
  TRY(hipDrvMemcpy3DAsync(wanted, NULL));
  return hipStreamSynchronize(NULL);
}

hipError_t hipMemcpyParam2DAsync(const hip_Memcpy2D *flat, hipStream_t stream) {
#define FLAT_END(end)                                                                              \
  .end##XInBytes = flat->end##XInBytes, .end##Y = flat->end##Y,                                    \
  .end##MemoryType = flat->end##MemoryType, .end##Host = flat->end##Host,                          \
  .end##Device = flat->end##Device, .end##Array = flat->end##Array, .end##Pitch = flat->end##Pitch
  HIP_MEMCPY3D wanted = {FLAT_END(src), FLAT_END(dst), .WidthInBytes = flat->WidthInBytes,
                         .Height = flat->Height, .Depth = 1};
  return hipDrvMemcpy3DAsync(&wanted, stream);
}

hipError_t hipMemcpy2DAsync(void *dst, size_t dst_pitch, const void *src, size_t src_pitch,
                            size_t width, size_t height, hipMemcpyKind kind, hipStream_t stream) {
  hipMemcpy3DParms wanted = {
      .srcPtr = {.ptr = (void *)src, .pitch = src_pitch, .ysize = height},
      .dstPtr = {.ptr = dst, .pitch = dst_pitch, .ysize = height},
      .extent = {width, height, 1},
  };
  CUDA_MEMCPY3D copy;
  TRY(describe_copy(&wanted, &copy));
  return FORWARD(cuMemcpy3DAsync(&copy, (CUstream)stream));
}

hipError_t hipMemsetD8Async(void *dst, unsigned char value, size_t count, hipStream_t stream) {
  return FORWARD(cuMemsetD8Async((CUdeviceptr)dst, value, count, (CUstream)stream));
}

hipError_t hipMemsetD16Async(void *dst, unsigned short value, size_t count, hipStream_t stream) {
  if ((CUdeviceptr)dst % sizeof value)
    return refuse("fills at a misaligned address");
  return FORWARD(cuMemsetD16Async((CUdeviceptr)dst, value, count, (CUstream)stream));
}

hipError_t hipMemsetD32Async(void *dst, int value, size_t count, hipStream_t stream) {
  if ((CUdeviceptr)dst % sizeof value)
    return refuse("fills at a misaligned address");
  return FORWARD(cuMemsetD32Async((CUdeviceptr)dst, value, count, (CUstream)stream));
}

hipError_t hipMemset2DAsync(void *dst, size_t pitch, int value, size_t width, size_t height,
                            hipStream_t stream) {
  return FORWARD(
      cuMemsetD2D8Async((CUdeviceptr)dst, pitch, value, width, height, (CUstream)stream));
}
