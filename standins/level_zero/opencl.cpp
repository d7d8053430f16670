#include "opencl.hpp"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

using namespace standin;

namespace {

OpenCL start_opencl() {
  void *library = dlopen(OPENCL_DRIVER, RTLD_NOW | RTLD_LOCAL); // build.py defines the path.
  if (!library)
    require(CL_PLATFORM_NOT_FOUND_KHR, dlerror());
  const auto find = reinterpret_cast<void *(*)(const char *)>(
      dlsym(library, "clGetExtensionFunctionAddress"));
  const auto get_platforms = reinterpret_cast<cl_int (*)(cl_uint, cl_platform_id *, cl_uint *)>(
      find("clIcdGetPlatformIDsKHR"));

  cl_platform_id platform;
  require(get_platforms(1, &platform, nullptr), "clIcdGetPlatformIDsKHR");
  OpenCL api{**reinterpret_cast<cl_icd_dispatch **>(platform), platform, nullptr, nullptr};
  require(api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &api.device, nullptr),
          "clGetDeviceIDs");
  cl_int status;
  api.context = api.clCreateContext(nullptr, 1, &api.device, nullptr, nullptr, &status);
  require(status, "clCreateContext");
  return api;
}

} // namespace

const OpenCL &standin::cl() {
  static const OpenCL api = start_opencl();
  return api;
}

void standin::require(cl_int status, const char *what) {
  if (status == CL_SUCCESS)
    return;
  std::fprintf(stderr, "urcts-stand-in: OpenCL error %d: %s\n", status, what);
  std::abort();
}
