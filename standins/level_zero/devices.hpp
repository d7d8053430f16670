#pragma once

#include "models.hpp"

// A card, or one tile of a card. None is ever destroyed.
struct _ze_device_handle_t {
  uint32_t index; // Among the cards, or among the tiles of its card.
  ze_device_handle_t card = nullptr;
  std::vector<ze_device_handle_t> tiles = {};

  ze_device_handle_t root() { return card ? card : this; }
  uint64_t memory_size() const { return standin::MEMORY_SIZE / (card ? card->tiles.size() : 1); }
  const auto &engines() const { return card ? standin::model().tile_engines : standin::model().engines; }
};

namespace standin {

constexpr uint32_t CLOCK_RATE = 1000; // In MHz.
constexpr uint32_t THREADS_PER_EU = 8, SIMD_WIDTH = 8, EUS_PER_SUBSLICE = 4, SUBSLICES_PER_SLICE = 2;

const std::vector<ze_device_handle_t> &cards();

// What zeDeviceGet gives: the cards, or their tiles.
std::vector<ze_device_handle_t> listed_devices();

// In a flat hierarchy a tile passes for a card.
bool is_sub_device(ze_device_handle_t device);

ze_device_uuid_t uuid_of(ze_device_handle_t device);

// Each tile is one slice.
inline uint32_t slices_of(ze_device_handle_t device) { return std::max<size_t>(device->tiles.size(), 1); }

} // namespace standin
