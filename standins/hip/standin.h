/* A stand-in for libamdhip64 that forwards to the CUDA driver.
 *
 * A HIP handle is the CUDA handle under another type. HIP took over CUDA's numbers for its error
 * codes and for most flags, so those pass through unchanged.
 */
#pragma once

#include <cuda.h>
#include <hip/hip_runtime_api.h>

#include <stdbool.h>
#include <stdio.h>

/* Says what the stand-in lacks. The suite reads this line, and does not blame the adapter for it. */
static inline hipError_t refuse(const char *what) {
  fprintf(stderr, "urcts-stand-in: refused %s\n", what);
  return hipErrorNotSupported;
}

/* Makes the context of the thread's device current, which HIP does without being asked. */
CUresult enter_context(void);

static inline hipError_t as_hip(CUresult result) { return (hipError_t)result; }

#define SAME_LAYOUT(hip, cuda) _Static_assert(sizeof(hip) == sizeof(cuda), #hip " is not " #cuda)

/* Makes one CUDA call inside the context, and gives its result as HIP's. */
#define FORWARD(call) as_hip(enter_context() ?: (call))

/* Returns from the calling function if a HIP result is an error. */
#define TRY(result)                                                                                \
  do {                                                                                             \
    hipError_t error_ = (result);                                                                  \
    if (error_ != hipSuccess)                                                                      \
      return error_;                                                                               \
  } while (0)

bool is_array(const void *address);

/* Describes a pitched copy in CUDA's terms. Streams and graphs share it. */
hipError_t describe_copy(const hipMemcpy3DParms *from, CUDA_MEMCPY3D *copy);
