#pragma once

#include "common.hpp"

// A sampler is no more than its description, which a kernel copies when it is given the sampler.
struct _ze_sampler_handle_t {
  ze_sampler_desc_t desc;

  bool has_known_modes() const {
    return desc.addressMode <= ZE_SAMPLER_ADDRESS_MODE_MIRROR && desc.filterMode <= ZE_SAMPLER_FILTER_MODE_LINEAR;
  }
};
