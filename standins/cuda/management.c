/* A libnvidia-ml.so.1 for the card that is presented twice. The adapter asks NVML by a device's index. */
#include "real.h"

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) {
  return REAL(nvmlDeviceGetHandleByIndex_v2)(index == 1 ? 0 : index, device);
}
