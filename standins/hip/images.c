/* Arrays, the surfaces and textures over them, and their copies. HIP took CUDA's descriptors. */
#include <pthread.h>
#include <search.h>

#include "standin.h"

SAME_LAYOUT(HIP_ARRAY_DESCRIPTOR, CUDA_ARRAY_DESCRIPTOR);
SAME_LAYOUT(HIP_ARRAY3D_DESCRIPTOR, CUDA_ARRAY3D_DESCRIPTOR);
SAME_LAYOUT(HIP_RESOURCE_DESC, CUDA_RESOURCE_DESC);
SAME_LAYOUT(HIP_TEXTURE_DESC, CUDA_TEXTURE_DESC);

/* HIP tells an array from other addresses, so it keeps a set of them. */
static void *arrays;
static pthread_mutex_t arrays_lock = PTHREAD_MUTEX_INITIALIZER;

static int by_address(const void *one, const void *other) { return (one > other) - (one < other); }

#define IN_ARRAYS(operation, array)                                                                \
  ({                                                                                               \
    pthread_mutex_lock(&arrays_lock);                                                              \
    bool found = operation(array, &arrays, by_address);                                            \
    pthread_mutex_unlock(&arrays_lock);                                                            \
    found;                                                                                         \
  })

bool is_array(const void *address) { return IN_ARRAYS(tfind, address); }

static hipError_t remember(hipArray_t array) {
  return IN_ARRAYS(tsearch, array) ? hipSuccess : hipErrorOutOfMemory;
}

/* HIP makes a surface of an array with no flags. CUDA has to be told beforehand. */
static CUDA_ARRAY3D_DESCRIPTOR with_surfaces(const HIP_ARRAY3D_DESCRIPTOR *from) {
  return (CUDA_ARRAY3D_DESCRIPTOR){from->Width,       from->Height,
                                   from->Depth,       (CUarray_format)from->Format,
                                   from->NumChannels, from->Flags ?: CUDA_ARRAY3D_SURFACE_LDST};
}

hipError_t hipArray3DCreate(hipArray_t *array, const HIP_ARRAY3D_DESCRIPTOR *description) {
  if (description->Flags & hipArrayCubemap) /* which ROCm does not have */
    return hipErrorInvalidValue;
  CUDA_ARRAY3D_DESCRIPTOR wanted = with_surfaces(description);
  TRY(FORWARD(cuArray3DCreate((CUarray *)array, &wanted)));
  return remember(*array);
}

hipError_t hipArrayDestroy(hipArray_t array) {
  IN_ARRAYS(tdelete, array);
  return FORWARD(cuArrayDestroy((CUarray)array));
}

hipError_t hipFreeArray(hipArray_t array) { return hipArrayDestroy(array); }

hipError_t hipArray3DGetDescriptor(HIP_ARRAY3D_DESCRIPTOR *description, hipArray_t array) {
  return FORWARD(cuArray3DGetDescriptor((CUDA_ARRAY3D_DESCRIPTOR *)description, (CUarray)array));
}

/* Unlike CUDA, HIP answers for an array of any shape. */
hipError_t hipArrayGetDescriptor(HIP_ARRAY_DESCRIPTOR *description, hipArray_t array) {
  HIP_ARRAY3D_DESCRIPTOR whole;
  TRY(hipArray3DGetDescriptor(&whole, array));
  *description = (HIP_ARRAY_DESCRIPTOR){whole.Width, whole.Height, whole.Format, whole.NumChannels};
  return hipSuccess;
}

hipError_t hipMipmappedArrayCreate(hipMipmappedArray_t *mipmap, HIP_ARRAY3D_DESCRIPTOR *description,
                                   unsigned levels) {
  CUDA_ARRAY3D_DESCRIPTOR wanted = with_surfaces(description);
  return FORWARD(cuMipmappedArrayCreate((CUmipmappedArray *)mipmap, &wanted, levels));
}

hipError_t hipMipmappedArrayDestroy(hipMipmappedArray_t mipmap) {
  return FORWARD(cuMipmappedArrayDestroy((CUmipmappedArray)mipmap));
}

hipError_t hipMipmappedArrayGetLevel(hipArray_t *array, hipMipmappedArray_t mipmap,
                                     unsigned level) {
  TRY(FORWARD(cuMipmappedArrayGetLevel((CUarray *)array, (CUmipmappedArray)mipmap, level)));
  return remember(*array);
}

hipError_t hipMemAllocPitch(void **pointer, size_t *pitch, size_t width, size_t height,
                            unsigned element) {
  return FORWARD(cuMemAllocPitch((CUdeviceptr *)pointer, pitch, width, height, element));
}

hipError_t hipCreateSurfaceObject(hipSurfaceObject_t *surface, const hipResourceDesc *resource) {
  if (resource->resType != hipResourceTypeArray)
    return hipErrorInvalidValue;
  CUDA_RESOURCE_DESC wanted = {CU_RESOURCE_TYPE_ARRAY, {.array = {(CUarray)resource->res.array.array}}};
  return FORWARD(cuSurfObjectCreate((CUsurfObject *)surface, &wanted));
}

hipError_t hipDestroySurfaceObject(hipSurfaceObject_t surface) {
  return FORWARD(cuSurfObjectDestroy((CUsurfObject)surface));
}

hipError_t hipTexObjectCreate(hipTextureObject_t *texture, const HIP_RESOURCE_DESC *resource,
                              const HIP_TEXTURE_DESC *sampling,
                              const HIP_RESOURCE_VIEW_DESC *view) {
  if (view)
    return refuse("views of textures");
  return FORWARD(cuTexObjectCreate((CUtexObject *)texture, (const CUDA_RESOURCE_DESC *)resource,
                                   (const CUDA_TEXTURE_DESC *)sampling, NULL));
}

hipError_t hipTexObjectDestroy(hipTextureObject_t texture) {
  return FORWARD(cuTexObjectDestroy((CUtexObject)texture));
}

hipError_t hipMemcpyHtoAAsync(hipArray_t array, size_t offset, const void *host, size_t size,
                              hipStream_t stream) {
  return FORWARD(cuMemcpyHtoAAsync((CUarray)array, offset, host, size, (CUstream)stream));
}

hipError_t hipMemcpyAtoHAsync(void *host, hipArray_t array, size_t offset, size_t size,
                              hipStream_t stream) {
  return FORWARD(cuMemcpyAtoHAsync(host, (CUarray)array, offset, size, (CUstream)stream));
}

hipError_t hipMemcpyHtoA(hipArray_t array, size_t offset, const void *host, size_t size) {
  TRY(hipMemcpyHtoAAsync(array, offset, host, size, NULL));
  return hipStreamSynchronize(NULL);
}

hipError_t hipMemcpyAtoH(void *host, hipArray_t array, size_t offset, size_t size) {
  TRY(hipMemcpyAtoHAsync(host, array, offset, size, NULL));
  return hipStreamSynchronize(NULL);
}
