// The values are those of Intel's driver. The adapters choose their paths by them.
#include "models.hpp"

#include <cstdlib>
#include <unordered_map>

using namespace standin;

namespace models {

// Data Center GPU Max 1550 with driver 26.05: two tiles of four compute engines, and link copy engines.
// The v1 adapter uses immediate lists.
Model data_center() {
  Model made{"default", "urcts stand-in", 2, 0x0bd5, 0x030f0007, 14, 37000, {}};
  made.engines = made.tile_engines = {{true, 1, SIZE_MAX}, {false, 1, 1}, {false, 7, 1}};
  made.tile_engines[0].count = 4;
  made.has_peers = true;
  return made;
}

// Lunar Lake with driver 26.31. Buffers live in host memory, and events can be shared between processes.
Model integrated() {
  Model made{"integrated", "urcts stand-in integrated", 1, 0x64a0, 0x05010004, 17, 39395, {}};
  made.engines = {{true, 1, SIZE_MAX}, {false, 1, 1}};
  made.integrated = true;
  return made;
}

// Two Arc A770 that cannot reach each other's memory, with driver 24.22. The v1 adapter batches regular
// lists, and orders them itself.
Model older() {
  Model made{"older", "urcts stand-in older", 2, 0x56a0, 0x030dc008, 3, 29735, {}};
  made.engines = {{true, 4, SIZE_MAX}, {false, 1, 16}};
  made.has_fan = true;
  return made;
}

// What an older driver lacks, with the first of the models' builds that has it.
const auto &SINCE = *new std::unordered_map<std::string_view, uint32_t>{
    {"ZE_experimental_bindless_image", 37000},
    {"ZE_experimental_immediate_command_list_append", 37000},
    {"ZE_experimental_mutable_command_list", 37000},
    {"ZE_experimental_record_replay_graph", 37000},
    {"ZE_extension_device_cache_line_size", 37000},
    {"ZE_extension_device_usablemem_size_properties", 39395},
    {"ZE_extension_device_vector_sizes", 37000},
    {"ZE_extension_eu_count", 37000},
    {"ZE_extension_external_memmap_sysmem", 37000},
    {"ZE_extension_external_semaphores", 37000},
    {"ZE_extension_record_replay_graph", 39395},
    {"ZEX_intel_experimental_queue_copy_operations_offload_hint", 37000},
    {"semaphores in regular lists", 39395},
    {"zeCommandListAppendHostFunction", 37000},
    {"zeCommandListAppendLaunchKernelWithArguments", 37000},
    {"zeDeviceSynchronize", 37000},
    {"zeGraphGetIdExt", 39395},
    {"zexCounterBasedEventCreate2", 37000},
};

Model choose(const char *key) {
  for (const Model &each : {data_center(), integrated(), older()})
    if (!key || !*key || std::strcmp(key, each.key) == 0)
      return each;
  std::fprintf(stderr, "urcts-stand-in: URCTS_STANDIN_MODEL names no model: %s\n", key);
  std::abort();
}

} // namespace models

bool Model::offers(std::string_view name) const {
  const auto found = models::SINCE.find(name);
  return found == models::SINCE.end() || driver_build >= found->second;
}

const Model &standin::model() {
  static const Model &chosen = *new Model(models::choose(std::getenv("URCTS_STANDIN_MODEL")));
  return chosen;
}
