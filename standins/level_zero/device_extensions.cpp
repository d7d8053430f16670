// What a device says of itself through extensions.
#include "devices.hpp"
#include "features.hpp"
#include "memory.hpp"

#include <array>

using namespace standin;

namespace device_extensions {

const Extension EXTENSIONS[] = {
    {"ZE_extension_device_cache_line_size"},
    {"ZE_extension_device_usablemem_size_properties"},
    {"ZE_extension_device_vector_sizes"},
    {"ZE_extension_eu_count"},
    {"ZE_intel_get_driver_version_string"},
    {"ZEX_intel_experimental_queue_copy_operations_offload_hint"}, // A hint, which changes nothing here.
};
const ExtensionFunction VERSION_STRING("zeIntelGetDriverVersionString");

const DeviceProperties IP_VERSION(0x1000f, [](ze_device_handle_t, void *structure) {
  static_cast<Answer<uint32_t> *>(structure)->value = model().ip_version;
});

const DeviceProperties EU_COUNT(ZE_STRUCTURE_TYPE_EU_COUNT_EXT, [](ze_device_handle_t device, void *structure) {
  static_cast<Answer<uint32_t> *>(structure)->value = slices_of(device) * SUBSLICES_PER_SLICE * EUS_PER_SUBSLICE;
});

const DeviceProperties USABLE_MEMORY(0x20041, [](ze_device_handle_t device, void *structure) {
  static_cast<Answer<uint64_t> *>(structure)->value = std::min(free_memory(device), device->memory_size());
});

// Stacks, then the regions of a stack, and so on down to clusters, cores, engines, threads and lanes.
const DeviceProperties XE_SHAPE(0x30021, [](ze_device_handle_t device, void *structure) {
  static_cast<Answer<std::array<uint32_t, 7>> *>(structure)->value = {
      slices_of(device), 1, 1, SUBSLICES_PER_SLICE, EUS_PER_SUBSLICE, THREADS_PER_EU, 32};
});

// Each list is of char, short, int, long, float, double and half.
struct VectorWidths : ze_base_properties_t {
  uint32_t size;
  std::array<uint32_t, 7> preferred, native;
};

} // namespace device_extensions

extern "C" {

ze_result_t zeIntelGetDriverVersionString(ze_driver_handle_t, char *text, size_t *size) {
  const std::string version =
      "1." + std::to_string(model().driver_minor) + "." + std::to_string(model().driver_build);
  if (*size)
    version.copy(text, *size);
  else
    *size = version.size(); // Unlike other texts, it has no terminator.
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetVectorWidthPropertiesExt(ze_device_handle_t, uint32_t *count,
                                                device_extensions::VectorWidths *widths) {
  return enumerate(1, count, widths, [](auto &each, uint32_t) {
    each.size = 32;
    each.preferred = each.native = {16, 8, 4, 1, 1, 1, 8};
  });
}

} // extern "C"
