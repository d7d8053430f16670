// System management: free memory, the clock, the fan and the power limits. Its handle of a device is
// the core's, and so is that of each part, which there is one of for each tile or card.
#include "devices.hpp"
#include "memory.hpp"

using namespace standin;

namespace sysman {

template <class Part> ze_result_t parts(ze_device_handle_t device, uint32_t *count, Part *found) {
  const ze_device_handle_t card = device->root();
  return enumerate(slices_of(card), count, found, [card](Part &part, uint32_t index) {
    part = reinterpret_cast<Part>(card->tiles.empty() ? card : card->tiles[index]);
  });
}

template <class Properties> Properties &placed(const void *part, Properties &properties) {
  const auto &device = *static_cast<const _ze_device_handle_t *>(part);
  cleared(properties).onSubdevice = device.card != nullptr;
  properties.subdeviceId = device.card ? device.index : 0;
  return properties;
}

} // namespace sysman

extern "C" {

ze_result_t zesInit(uint32_t) { return ZE_RESULT_SUCCESS; }

ze_result_t zesDriverGet(uint32_t *count, ze_driver_handle_t *drivers) { return zeDriverGet(count, drivers); }

ze_result_t zesDriverGetDeviceByUuidExp(ze_driver_handle_t, ze_device_uuid_t uuid, ze_device_handle_t *found,
                                        ze_bool_t *is_tile, uint32_t *tile_index) {
  for (ze_device_handle_t card : cards()) {
    std::vector<ze_device_handle_t> family = card->tiles;
    family.push_back(card);
    for (ze_device_handle_t device : family)
      if (std::memcmp(uuid_of(device).id, uuid.id, sizeof uuid.id) == 0) {
        *found = card;
        *is_tile = device != card;
        *tile_index = *is_tile ? device->index : 0;
        return ZE_RESULT_SUCCESS;
      }
  }
  return ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

ze_result_t zesDeviceEnumMemoryModules(zes_device_handle_t device, uint32_t *count,
                                       zes_mem_handle_t *memories) {
  return sysman::parts(device, count, memories);
}

ze_result_t zesMemoryGetProperties(zes_mem_handle_t memory, zes_mem_properties_t *properties) {
  sysman::placed(memory, *properties).location = model().integrated ? ZES_MEM_LOC_SYSTEM : ZES_MEM_LOC_DEVICE;
  properties->physicalSize = reinterpret_cast<ze_device_handle_t>(memory)->memory_size();
  return ZE_RESULT_SUCCESS;
}

// What a card allocates is spread evenly over its tiles.
ze_result_t zesMemoryGetState(zes_mem_handle_t memory, zes_mem_state_t *state) {
  const auto device = reinterpret_cast<ze_device_handle_t>(memory);
  uint64_t used = MEMORY_SIZE - free_memory(device);
  if (device->card)
    used += (MEMORY_SIZE - free_memory(device->card)) / slices_of(device->card);
  cleared(*state).size = device->memory_size();
  state->free = state->size - std::min(used, state->size);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceEnumFrequencyDomains(zes_device_handle_t device, uint32_t *count,
                                          zes_freq_handle_t *clocks) {
  return sysman::parts(device, count, clocks);
}

ze_result_t zesFrequencyGetProperties(zes_freq_handle_t clock, zes_freq_properties_t *properties) {
  sysman::placed(clock, *properties).type = ZES_FREQ_DOMAIN_GPU;
  properties->min = properties->max = CLOCK_RATE;
  return ZE_RESULT_SUCCESS;
}

// The clock is always held back by the power limit.
ze_result_t zesFrequencyGetState(zes_freq_handle_t, zes_freq_state_t *state) {
  cleared(*state).actual = CLOCK_RATE;
  state->throttleReasons = ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceEnumFans(zes_device_handle_t device, uint32_t *count, zes_fan_handle_t *fans) {
  return enumerate(model().has_fan, count, fans,
                   [device](auto &fan, uint32_t) { fan = reinterpret_cast<zes_fan_handle_t>(device); });
}

ze_result_t zesFanGetState(zes_fan_handle_t, zes_fan_speed_units_t units, int32_t *speed) {
  *speed = units == ZES_FAN_SPEED_UNITS_PERCENT ? 40 : 1200;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceGetCardPowerDomain(zes_device_handle_t device, zes_pwr_handle_t *power) {
  if (model().integrated)
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  *power = reinterpret_cast<zes_pwr_handle_t>(device->root());
  return ZE_RESULT_SUCCESS;
}

// In milliwatts.
ze_result_t zesPowerGetProperties(zes_pwr_handle_t power, zes_power_properties_t *properties) {
  sysman::placed(power, *properties).minLimit = 100'000;
  properties->defaultLimit = properties->maxLimit = 300'000;
  return ZE_RESULT_SUCCESS;
}

} // extern "C"
