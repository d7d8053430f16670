// Images.
#include "common.hpp"

// Limits of zero say that there are no images.
extern "C" ze_result_t zeDeviceGetImageProperties(ze_device_handle_t,
                                                  ze_device_image_properties_t *properties) {
  standin::cleared(*properties);
  return ZE_RESULT_SUCCESS;
}
