/* Modules and kernels. A code object is a cubin, which is ELF as AMD's are. */
#include <elf.h>
#include <string.h>

#include "standin.h"

/* HIP compiles nothing at this point and ignores the options, log buffers included. */
hipError_t hipModuleLoadDataEx(hipModule_t *module, const void *image, unsigned count,
                               hipJitOption *options, void **values) {
  /* CUDA would read anything else as PTX, up to a terminator that need not be there. */
  if (strncmp(image, ELFMAG, SELFMAG) != 0)
    return hipErrorInvalidImage;
  return FORWARD(cuModuleLoadData((CUmodule *)module, image));
}

hipError_t hipModuleUnload(hipModule_t module) { return FORWARD(cuModuleUnload((CUmodule)module)); }

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
  return FORWARD(cuModuleGetFunction((CUfunction *)function, (CUmodule)module, name));
}

hipError_t hipModuleGetGlobal(void **pointer, size_t *size, hipModule_t module, const char *name) {
  return FORWARD(cuModuleGetGlobal((CUdeviceptr *)pointer, size, (CUmodule)module, name));
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attribute,
                               hipFunction_t function) {
  return FORWARD(cuFuncGetAttribute(value, (CUfunction_attribute)attribute, (CUfunction)function));
}

hipError_t hipFuncSetAttribute(const void *function, hipFuncAttribute attribute, int value) {
  return FORWARD(cuFuncSetAttribute((CUfunction)function, (CUfunction_attribute)attribute, value));
}

hipError_t hipModuleOccupancyMaxPotentialBlockSize(int *grid, int *block, hipFunction_t function,
                                                   size_t shared_bytes, int limit) {
  return FORWARD(cuOccupancyMaxPotentialBlockSize(grid, block, (CUfunction)function, NULL,
                                                  shared_bytes, limit));
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                                 void **arguments, void **extra) {
  if (extra)
    return refuse("kernel arguments in a packed buffer");
  return FORWARD(cuLaunchKernel((CUfunction)function, grid_x, grid_y, grid_z, block_x, block_y,
                                block_z, shared_bytes, (CUstream)stream, arguments, NULL));
}
