// Samplers.
#include "samplers.hpp"

extern "C" {

ze_result_t zeSamplerCreate(ze_context_handle_t, ze_device_handle_t, const ze_sampler_desc_t *desc,
                            ze_sampler_handle_t *handle) {
  const _ze_sampler_handle_t sampler{*desc};
  if (!sampler.has_known_modes())
    return ZE_RESULT_ERROR_UNINITIALIZED; // The answer of Intel's driver.
  *handle = new _ze_sampler_handle_t(sampler);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeSamplerDestroy(ze_sampler_handle_t sampler) { return standin::destroy(sampler); }

} // extern "C"
