// Intel's OpenCL CPU driver, which compiles and runs the kernels.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <string>

namespace standin {

// The driver is called through its own dispatch table, so that the ICD loader's configuration,
// which belongs to the OpenCL adapter under test, plays no part.
struct OpenCL : cl_icd_dispatch {
  cl_platform_id platform;
  cl_device_id device;
  cl_context context;
};

// Starts the driver on first use.
const OpenCL &cl();

// Ends the process on an error that Level Zero has no way to report.
void require(cl_int status, const char *what);

// The answer to a clGet*Info query whose size is not fixed.
template <class Query, class... Arguments>
std::string query_text(Query query, Arguments... arguments) {
  size_t size = 0;
  query(arguments..., 0, nullptr, &size);
  std::string text(size, '\0');
  query(arguments..., size, text.data(), nullptr);
  return text.c_str();
}

} // namespace standin
