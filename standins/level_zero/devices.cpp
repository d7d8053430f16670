// The driver, its devices and contexts. Nothing here starts OpenCL, so discovery is quick.
#include "devices.hpp"
#include "features.hpp"
#include "scheduler.hpp"

using namespace standin;

struct _ze_driver_handle_t {};
struct _ze_context_handle_t {};

namespace {

_ze_driver_handle_t the_driver;
_ze_context_handle_t default_context;

constexpr uint32_t VENDOR_ID = 0x8086;
constexpr uint32_t STYPE_CACHE_LINE_SIZE = 0x20028;

const Extension EXTENSIONS[] = {
    {ZE_GLOBAL_OFFSET_EXP_NAME},
    {ZE_MODULE_PROGRAM_EXP_NAME},
    {"ZE_experimental_event_pool_counter_based"},
    {"ZE_experimental_immediate_command_list_append"},
    {"ZE_experimental_mutable_command_list", ZE_MAKE_VERSION(1, 1)},
};

struct MutableLists : ze_base_properties_t {
  uint32_t list_flags;
  uint32_t command_flags;
};

// A recorded launch may change its arguments, group count, group size, offset and kernel.
constexpr uint32_t MUTABLE_PARTS = 1 << 0 | 1 << 1 | 1 << 2 | 1 << 3 | 1 << 6;

bool reaches(ze_device_handle_t device, ze_device_handle_t peer) {
  return model().has_peers || device->root() == peer->root();
}

} // namespace

extern "C" {

ze_result_t zeInit(ze_init_flags_t) { return ZE_RESULT_SUCCESS; }

ze_result_t zeDriverGet(uint32_t *count, ze_driver_handle_t *drivers) {
  return enumerate(1, count, drivers, [](auto &driver, uint32_t) { driver = &the_driver; });
}

ze_result_t zeInitDrivers(uint32_t *count, ze_driver_handle_t *drivers,
                          struct _ze_init_driver_type_desc_t *) {
  return zeDriverGet(count, drivers);
}

ze_result_t zeDriverGetApiVersion(ze_driver_handle_t, ze_api_version_t *version) {
  *version = static_cast<ze_api_version_t>(ZE_MAKE_VERSION(1, model().driver_minor));
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetProperties(ze_driver_handle_t, ze_driver_properties_t *properties) {
  cleared(*properties).driverVersion = 1 << 24 | model().driver_minor << 16 | model().driver_build;
  return ZE_RESULT_SUCCESS;
}

ze_context_handle_t zeDriverGetDefaultContext(ze_driver_handle_t) { return &default_context; }

ze_result_t zeContextCreate(ze_driver_handle_t, const ze_context_desc_t *,
                            ze_context_handle_t *context) {
  *context = new _ze_context_handle_t;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextDestroy(ze_context_handle_t context) {
  return context == &default_context ? ZE_RESULT_ERROR_INVALID_ARGUMENT : destroy(context);
}

ze_result_t zeDeviceGet(ze_driver_handle_t, uint32_t *count, ze_device_handle_t *found) {
  const auto devices = listed_devices();
  return enumerate(devices.size(), count, found, [&](auto &device, uint32_t index) { device = devices[index]; });
}

ze_result_t zeDeviceGetProperties(ze_device_handle_t device, ze_device_properties_t *properties) {
  auto &out = cleared(*properties);
  out.type = ZE_DEVICE_TYPE_GPU;
  out.vendorId = VENDOR_ID;
  out.deviceId = model().device_id;
  if (model().integrated)
    out.flags |= ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;
  if (is_sub_device(device)) {
    out.flags |= ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE;
    out.subdeviceId = device->index;
  }
  out.coreClockRate = CLOCK_RATE;
  out.maxMemAllocSize = MAX_ALLOCATION;
  out.maxHardwareContexts = 1024;
  out.numThreadsPerEU = THREADS_PER_EU;
  out.physicalEUSimdWidth = SIMD_WIDTH;
  out.numEUsPerSubslice = EUS_PER_SUBSLICE;
  out.numSubslicesPerSlice = SUBSLICES_PER_SLICE;
  out.numSlices = slices_of(device);
  // A tick is a nanosecond. The newer structure counts ticks a second instead.
  out.timerResolution = out.stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 ? 1'000'000'000 : 1;
  out.timestampValidBits = out.kernelTimestampValidBits = 64;
  out.uuid = uuid_of(device);
  std::strcpy(out.name, model().device_name);
  if (auto *lists = find_extension<MutableLists>(out.pNext, STYPE_MUTABLE_LIST_PROPERTIES))
    lists->command_flags = model().offers("ZE_experimental_mutable_command_list") ? MUTABLE_PARTS : 0;
  for (const DeviceProperties *more : DeviceProperties::all())
    if (void *structure = find_extension(out.pNext, more->stype))
      more->fill(device, structure);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetComputeProperties(ze_device_handle_t,
                                         ze_device_compute_properties_t *properties) {
  auto &out = cleared(*properties);
  out.maxTotalGroupSize = MAX_GROUP_SIZE;
  out.maxGroupSizeX = out.maxGroupSizeY = out.maxGroupSizeZ = MAX_GROUP_SIZE;
  out.maxGroupCountX = out.maxGroupCountY = out.maxGroupCountZ = UINT32_MAX;
  out.maxSharedLocalMemory = MAX_LOCAL_MEMORY;
  for (uint32_t size : {4, 8, 16, 32, 64})
    out.subGroupSizes[out.numSubGroupSizes++] = size;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetModuleProperties(ze_device_handle_t,
                                        ze_device_module_properties_t *properties) {
  auto &out = cleared(*properties);
  out.spirvVersionSupported = ZE_MAKE_VERSION(1, 4);
  out.flags = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_FP64 |
              ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS;
  out.fp16flags = out.fp32flags = out.fp64flags =
      ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN | ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST |
      ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO | ZE_DEVICE_FP_FLAG_ROUND_TO_INF | ZE_DEVICE_FP_FLAG_FMA;
  out.maxArgumentsSize = MAX_ARGUMENTS_SIZE;
  out.printfBufferSize = 1 << 20;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetCommandQueueGroupProperties(ze_device_handle_t device, uint32_t *count,
                                                   ze_command_queue_group_properties_t *groups) {
  return enumerate(device->engines().size(), count, groups, [device](auto &group, uint32_t index) {
    const Engines &engines = device->engines()[index];
    cleared(group).flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
    if (engines.compute)
      group.flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                     ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
    group.maxMemoryFillPatternSize = engines.max_fill_pattern;
    group.numQueues = engines.count;
  });
}

ze_result_t zeDeviceGetMemoryProperties(ze_device_handle_t device, uint32_t *count,
                                        ze_device_memory_properties_t *memories) {
  return enumerate(1, count, memories, [device](auto &memory, uint32_t) {
    cleared(memory).totalSize = device->memory_size();
    memory.maxClockRate = 1000;
    memory.maxBusWidth = 64;
    std::strcpy(memory.name, "host memory");
  });
}

ze_result_t zeDeviceGetMemoryAccessProperties(ze_device_handle_t,
                                              ze_device_memory_access_properties_t *properties) {
  auto &out = cleared(*properties);
  out.hostAllocCapabilities = out.deviceAllocCapabilities =
      out.sharedSingleDeviceAllocCapabilities = out.sharedCrossDeviceAllocCapabilities =
          ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetCacheProperties(ze_device_handle_t, uint32_t *count,
                                       ze_device_cache_properties_t *caches) {
  return enumerate(1, count, caches, [](auto &cache, uint32_t) {
    cleared(cache).cacheSize = 1 << 20;
    if (auto *line = find_extension<Answer<size_t>>(cache.pNext, STYPE_CACHE_LINE_SIZE))
      line->value = 64;
  });
}

ze_result_t zeDevicePciGetPropertiesExt(ze_device_handle_t device,
                                        ze_pci_ext_properties_t *properties) {
  cleared(*properties).address.bus = device->root()->index + 1;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetP2PProperties(ze_device_handle_t device, ze_device_handle_t peer,
                                     ze_device_p2p_properties_t *properties) {
  cleared(*properties);
  if (reaches(device, peer))
    properties->flags = ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS | ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceCanAccessPeer(ze_device_handle_t device, ze_device_handle_t peer, ze_bool_t *can) {
  *can = reaches(device, peer);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetGlobalTimestamps(ze_device_handle_t, uint64_t *host, uint64_t *device) {
  *host = *device = now();
  return ZE_RESULT_SUCCESS;
}

} // extern "C"
