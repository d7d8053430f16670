// Host, device and shared allocations. All are host memory, which the OpenCL CPU driver can use.
#include "memory.hpp"
#include "device_pages.hpp"
#include "external_memory.hpp"
#include "host_memory.hpp"
#include "scheduler.hpp"

#include <cstdlib>
#include <map>
#include <mutex>

using namespace standin;

namespace standin::allocations {

constexpr auto ADDRESS_NOT_FOUND = static_cast<ze_result_t>(0x78000021);

struct Table {
  std::mutex mutex;
  std::map<uintptr_t, Allocation> by_address;
  std::map<ze_device_handle_t, uint64_t> used;
  uint64_t last_id = 0;

  auto holding(const void *pointer, size_t size = 1) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    auto last = by_address.upper_bound(address + size - 1);
    if (last == by_address.begin())
      return by_address.end();
    --last;
    return address < last->first + last->second.size ? last : by_address.end();
  }
};

Table &table = *new Table; // Never destroyed: the adapters free memory from their own destructors.

std::shared_ptr<void> host_bytes(size_t size, size_t alignment) {
  void *pointer = nullptr;
  if (posix_memalign(&pointer, std::max(alignment, HOST_PAGE), size))
    return nullptr;
  return {pointer, std::free};
}

ze_result_t allocate(ze_memory_type_t type, ze_device_handle_t device, const void *extensions,
                     size_t size, size_t alignment, void **pointer) {
  const bool on_device = type == ZE_MEMORY_TYPE_DEVICE;
  const auto *import = import_desc(extensions);
  const auto *exports = export_desc(extensions);
  if (!on_device && (import || exports))
    return refuse("external memory on the host");
  if (import)
    return import_allocation(*import, device, pointer);
  if (find_extension(extensions, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_WIN32))
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (exports && !(exports->flags & (DESCRIPTOR_TYPES | ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_WIN32)))
    return ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION;

  const bool relaxed =
      find_extension(extensions, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
  const uint64_t limit = !relaxed ? MAX_ALLOCATION : device ? MEMORY_SIZE : UINT64_MAX;
  if (size == 0 || size > limit)
    return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  if (alignment & (alignment - 1))
    return ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT;

  if (take_memory(device, size)) {
    if (auto bytes = on_device ? allocate_pages(size, alignment) : host_bytes(size, alignment)) {
      auto sharing = on_device ? std::make_shared<Sharing>(exports ? exports->flags : 0) : nullptr;
      *pointer = add_allocation({Allocation::ALLOCATED, bytes, size, type, device, sharing});
      return ZE_RESULT_SUCCESS;
    }
    return_memory(device, size);
  }
  return device ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY : ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
}

ze_result_t require_known(const void *pointer) {
  return pin(pointer) || is_imported(pointer) ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

} // namespace standin::allocations

void *standin::add_allocation(Allocation allocation) {
  using allocations::table;
  void *const address = allocation.bytes.get();
  std::lock_guard lock(table.mutex);
  allocation.id = ++table.last_id;
  table.by_address.emplace(reinterpret_cast<uintptr_t>(address), std::move(allocation));
  return address;
}

std::optional<Allocation> standin::find_allocation(const void *pointer, size_t size) {
  using allocations::table;
  std::lock_guard lock(table.mutex);
  const auto found = table.holding(pointer, size);
  return found == table.by_address.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Allocation> standin::remove_allocation(const void *pointer) {
  using allocations::table;
  std::lock_guard lock(table.mutex);
  const auto found = table.holding(pointer);
  if (found == table.by_address.end())
    return std::nullopt;
  return std::move(table.by_address.extract(found).mapped());
}

std::shared_ptr<const void> standin::pin(const void *pointer) {
  const auto allocation = find_allocation(pointer);
  return allocation ? allocation->bytes : nullptr;
}

uint64_t standin::free_memory(ze_device_handle_t device) {
  std::lock_guard lock(allocations::table.mutex);
  return MEMORY_SIZE - allocations::table.used[device];
}

bool standin::take_memory(ze_device_handle_t device, size_t size) {
  std::lock_guard lock(allocations::table.mutex);
  uint64_t &used = allocations::table.used[device];
  const bool fits = size <= MEMORY_SIZE - used;
  used += fits ? size : 0;
  return fits;
}

void standin::return_memory(ze_device_handle_t device, size_t size) {
  std::lock_guard lock(allocations::table.mutex);
  allocations::table.used[device] -= size;
}

extern "C" {

ze_result_t zeMemAllocHost(ze_context_handle_t, const ze_host_mem_alloc_desc_t *desc, size_t size,
                           size_t alignment, void **pointer) {
  if (const auto *range = find_extension<SystemMemory>(desc->pNext, STYPE_SYSTEM_MEMORY))
    return register_host_memory(*range, pointer);
  return allocations::allocate(ZE_MEMORY_TYPE_HOST, nullptr, desc->pNext, size, alignment, pointer);
}

ze_result_t zeMemAllocDevice(ze_context_handle_t, const ze_device_mem_alloc_desc_t *desc,
                             size_t size, size_t alignment, ze_device_handle_t device,
                             void **pointer) {
  return allocations::allocate(ZE_MEMORY_TYPE_DEVICE, device, desc->pNext, size, alignment, pointer);
}

ze_result_t zeMemAllocShared(ze_context_handle_t, const ze_device_mem_alloc_desc_t *desc,
                             const ze_host_mem_alloc_desc_t *, size_t size, size_t alignment,
                             ze_device_handle_t device, void **pointer) {
  return allocations::allocate(ZE_MEMORY_TYPE_SHARED, device, desc->pNext, size, alignment, pointer);
}

// As in Intel's driver, any address inside an allocation frees it.
ze_result_t zeMemFree(ze_context_handle_t, void *pointer) {
  const auto found = find_allocation(pointer);
  if (found && (found->origin == Allocation::MAPPED || found->origin == Allocation::OPENED))
    return misuse("zeMemFree of a virtual range or an opened handle", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  const auto freed = remove_allocation(pointer);
  if (!freed)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (freed->origin == Allocation::ALLOCATED)
    return_memory(freed->device, freed->size);
  return ZE_RESULT_SUCCESS;
}

// Under either policy, pinning keeps the memory until its commands have finished.
ze_result_t zeMemFreeExt(ze_context_handle_t context, const ze_memory_free_ext_desc_t *desc,
                         void *pointer) {
  const std::weak_ptr<const void> bytes = pin(pointer);
  const ze_result_t result = zeMemFree(context, pointer);
  if (!result && desc->freePolicy & ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE)
    drain_until([&] { return bytes.expired(); });
  return result;
}

ze_result_t zeMemGetAllocProperties(ze_context_handle_t, const void *pointer,
                                    ze_memory_allocation_properties_t *properties,
                                    ze_device_handle_t *device) {
  const auto allocation = find_allocation(pointer);
  cleared(*properties).type = ZE_MEMORY_TYPE_UNKNOWN;
  if (device)
    *device = allocation ? allocation->device : nullptr;
  if (!allocation)
    return ZE_RESULT_SUCCESS;
  properties->type = allocation->type;
  properties->id = allocation->id;
  properties->pageSize = allocation->origin == Allocation::MAPPED ? DEVICE_PAGE : HOST_PAGE;
  return properties->pNext ? export_allocation(*allocation, properties->pNext) : ZE_RESULT_SUCCESS;
}

ze_result_t zeMemGetAddressRange(ze_context_handle_t, const void *pointer, void **base,
                                 size_t *size) {
  const auto allocation = find_allocation(pointer);
  if (!allocation)
    return allocations::ADDRESS_NOT_FOUND;
  if (base)
    *base = allocation->bytes.get();
  if (size)
    *size = allocation->size;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextMakeMemoryResident(ze_context_handle_t, ze_device_handle_t, void *pointer,
                                        size_t) {
  return allocations::require_known(pointer);
}

ze_result_t zeContextEvictMemory(ze_context_handle_t, ze_device_handle_t, void *pointer, size_t) {
  return allocations::require_known(pointer);
}

} // extern "C"
