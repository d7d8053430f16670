// The GPUs and drivers that the stand-in can present. URCTS_STANDIN_MODEL chooses one for a process.
#pragma once

#include "common.hpp"

#include <string_view>
#include <vector>

namespace standin {

// A queue group: engines of one kind.
struct Engines {
  bool compute;
  uint32_t count;
  size_t max_fill_pattern;
};

struct Model {
  const char *key;
  const char *device_name;
  uint32_t device_count, device_id, ip_version;
  uint32_t driver_minor, driver_build; // The driver is 1.minor.build, and its API 1.minor.
  std::vector<Engines> engines;
  std::vector<Engines> tile_engines = {}; // Empty if a device is all of one piece.
  bool integrated = false;
  bool has_peers = false;
  bool has_fan = false;

  // Whether the driver is recent enough for this extension, function or ability.
  bool offers(std::string_view name) const;
};

const Model &model();

} // namespace standin
