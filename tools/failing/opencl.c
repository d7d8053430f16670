// A layer of the OpenCL ICD loader. build.py lists OpenCL's functions in functions.h, and those that are
// members of the dispatch table in members.h.
#define CL_TARGET_OPENCL_VERSION 300
#include "failing.h"

#include <CL/cl_layer.h>
#include <stdint.h>
#include <string.h>

// No function of OpenCL takes a floating-point number. So on x86-64 every call is six registers and some
// words of the stack, and one signature forwards them all.
typedef uintptr_t word;
typedef struct {
  word words[12];
} Stack;
#define PARAMETERS word a, word b, word c, word d, word e, word f, Stack stack
#define ARGUMENTS a, b, c, d, e, f, stack
typedef word Entry(PARAMETERS);

typedef struct {
  const char *name;
  // The index of its errcode_ret, or -1 if it returns its status.
  int status;
  Entry *wrapper, *real;
} Function;

static word forward(const Function *function, PARAMETERS) {
  if (!must_fail(function->name))
    return function->real(ARGUMENTS);
  const int on_device = strstr(function->name, "DeviceMemAlloc") || strstr(function->name, "SharedMemAlloc");
  const cl_int error = on_device ? CL_OUT_OF_RESOURCES : CL_OUT_OF_HOST_MEMORY;
  if (function->status < 0)
    return (word)error;
  const word registers[] = {a, b, c, d, e, f};
  const word status = function->status < 6 ? registers[function->status] : stack.words[function->status - 6];
  if (status)
    *(cl_int *)status = error;
  return 0;
}

#define FUNCTION(name, status)                                                                          \
  static Function function_##name;                                                                      \
  static word wrapper_##name(PARAMETERS) { return forward(&function_##name, ARGUMENTS); }               \
  static Function function_##name = {#name, status, wrapper_##name, NULL};
#include "functions.h"
#undef FUNCTION

#define FUNCTION(name, status) &function_##name,
static Function *const functions[] = {
#include "functions.h"
    NULL};

// What to hand out in place of `real`. A second driver's extension of the same name goes unwatched.
static void *interpose(const char *name, void *real) {
  for (Function *const *each = functions; real && *each; ++each) {
    if (strcmp((*each)->name, name))
      continue;
    if (!(*each)->real)
      (*each)->real = (Entry *)real;
    return (*each)->real == (Entry *)real ? (void *)(*each)->wrapper : real;
  }
  return real;
}

static cl_icd_dispatch below, layer;

static void *find_extension(cl_platform_id platform, const char *name) {
  return interpose(name, below.clGetExtensionFunctionAddressForPlatform(platform, name));
}

EXPORT cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_out) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION || (value && size < sizeof version))
    return CL_INVALID_VALUE;
  if (value)
    memcpy(value, &version, sizeof version);
  if (size_out)
    *size_out = sizeof version;
  return CL_SUCCESS;
}

EXPORT cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                          const cl_icd_dispatch **layer_out) {
  const cl_uint known = sizeof layer / sizeof(void *);
  *entries_out = entries < known ? entries : known;
  memcpy(&below, target, *entries_out * sizeof(void *));
  layer = below;
#define MEMBER(name) layer.name = interpose(#name, (void *)below.name);
#include "members.h"
  layer.clGetExtensionFunctionAddressForPlatform = find_extension;
  *layer_out = &layer;
  return CL_SUCCESS;
}

// Newer loaders call this one in its place. The layer has no properties.
EXPORT cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                                        const cl_icd_dispatch **layer_out, const cl_properties *properties) {
  (void)properties;
  return clInitLayer(entries, target, entries_out, layer_out);
}
