// Cards and their tiles. ZE_FLAT_DEVICE_HIERARCHY says which of them are listed, as for Intel's driver,
// but the default here is COMPOSITE. The adapters make a compute slice of each compute engine of a tile.
#include "devices.hpp"

#include <cstdlib>

using namespace standin;

namespace sub_devices {

constexpr uint32_t TILES_PER_CARD = 2;

bool hierarchy_is(std::string_view name) {
  const char *chosen = std::getenv("ZE_FLAT_DEVICE_HIERARCHY");
  return chosen && name == chosen;
}

} // namespace sub_devices

const std::vector<ze_device_handle_t> &standin::cards() {
  static const auto &all = *[] {
    auto *made = new std::vector<ze_device_handle_t>;
    for (uint32_t index = 0; index < model().device_count; ++index) {
      auto *card = made->emplace_back(new _ze_device_handle_t{index});
      for (uint32_t tile = 0; tile < sub_devices::TILES_PER_CARD && !model().tile_engines.empty(); ++tile)
        card->tiles.push_back(new _ze_device_handle_t{tile, card});
    }
    return made;
  }();
  return all;
}

std::vector<ze_device_handle_t> standin::listed_devices() {
  const bool lists_tiles = sub_devices::hierarchy_is("FLAT") || sub_devices::hierarchy_is("COMBINED");
  if (!lists_tiles || model().tile_engines.empty())
    return cards();
  std::vector<ze_device_handle_t> tiles;
  for (ze_device_handle_t card : cards())
    tiles.insert(tiles.end(), card->tiles.begin(), card->tiles.end());
  return tiles;
}

bool standin::is_sub_device(ze_device_handle_t device) {
  return device->card && !sub_devices::hierarchy_is("FLAT");
}

ze_device_uuid_t standin::uuid_of(ze_device_handle_t device) {
  ze_device_uuid_t uuid{};
  std::memcpy(uuid.id, "urcts stand-in", 14);
  uuid.id[14] = device->card ? device->index + 1 : 0;
  uuid.id[15] = device->root()->index;
  return uuid;
}

extern "C" {

ze_result_t zeDeviceGetSubDevices(ze_device_handle_t device, uint32_t *count, ze_device_handle_t *tiles) {
  return enumerate(device->tiles.size(), count, tiles,
                   [device](auto &tile, uint32_t index) { tile = device->tiles[index]; });
}

ze_result_t zeDeviceGetRootDevice(ze_device_handle_t device, ze_device_handle_t *root) {
  *root = is_sub_device(device) ? device->card : nullptr;
  return ZE_RESULT_SUCCESS;
}

} // extern "C"
