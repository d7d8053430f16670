// Host, device and shared allocations. All are host memory, which the OpenCL CPU driver can use.
#include "memory.hpp"
#include "scheduler.hpp"

#include <cstdlib>
#include <map>
#include <mutex>

using namespace standin;

namespace {

constexpr size_t PAGE_SIZE = 4096;

struct Allocation {
  std::shared_ptr<void> bytes;
  size_t size;
  ze_memory_type_t type;
  ze_device_handle_t device;
  uint64_t id;
};

struct Heap {
  std::mutex mutex;
  std::map<uintptr_t, Allocation> by_address;
  std::map<ze_device_handle_t, uint64_t> used; // Host memory counts under the null device.
  uint64_t last_id = 0;

  const Allocation *holding(const void *pointer) const {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    auto after = by_address.upper_bound(address);
    if (after == by_address.begin())
      return nullptr;
    const auto &[base, allocation] = *--after;
    return address - base < allocation.size ? &allocation : nullptr;
  }
};

Heap &heap = *new Heap; // Never destroyed: the adapters free memory from their own destructors.

ze_result_t allocate(ze_memory_type_t type, ze_device_handle_t device, const void *extensions,
                     size_t size, size_t alignment, void **pointer) {
  if (find_extension(extensions, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC) ||
      find_extension(extensions, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD))
    return refuse("external memory");
  const bool relaxed =
      find_extension(extensions, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
  if (size == 0 || (size > MAX_ALLOCATION && !relaxed))
    return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  if (alignment & (alignment - 1))
    return ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT;

  std::lock_guard lock(heap.mutex);
  if (size > MEMORY_SIZE - heap.used[device] ||
      posix_memalign(pointer, std::max(alignment, PAGE_SIZE), size))
    return device ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY : ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  heap.used[device] += size;
  heap.by_address[reinterpret_cast<uintptr_t>(*pointer)] = {
      std::shared_ptr<void>(*pointer, std::free), size, type, device, ++heap.last_id};
  return ZE_RESULT_SUCCESS;
}

} // namespace

std::shared_ptr<const void> standin::pin(const void *pointer) {
  std::lock_guard lock(heap.mutex);
  const Allocation *allocation = heap.holding(pointer);
  return allocation ? allocation->bytes : nullptr;
}

uint64_t standin::free_memory(ze_device_handle_t device) {
  std::lock_guard lock(heap.mutex);
  return MEMORY_SIZE - heap.used[device];
}

extern "C" {

ze_result_t zeMemAllocHost(ze_context_handle_t, const ze_host_mem_alloc_desc_t *desc, size_t size,
                           size_t alignment, void **pointer) {
  return allocate(ZE_MEMORY_TYPE_HOST, nullptr, desc->pNext, size, alignment, pointer);
}

ze_result_t zeMemAllocDevice(ze_context_handle_t, const ze_device_mem_alloc_desc_t *desc,
                             size_t size, size_t alignment, ze_device_handle_t device,
                             void **pointer) {
  return allocate(ZE_MEMORY_TYPE_DEVICE, device, desc->pNext, size, alignment, pointer);
}

ze_result_t zeMemAllocShared(ze_context_handle_t, const ze_device_mem_alloc_desc_t *desc,
                             const ze_host_mem_alloc_desc_t *, size_t size, size_t alignment,
                             ze_device_handle_t device, void **pointer) {
  return allocate(ZE_MEMORY_TYPE_SHARED, device, desc->pNext, size, alignment, pointer);
}

ze_result_t zeMemFree(ze_context_handle_t, void *pointer) {
  std::lock_guard lock(heap.mutex);
  const auto freed = heap.by_address.extract(reinterpret_cast<uintptr_t>(pointer));
  if (!freed)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  heap.used[freed.mapped().device] -= freed.mapped().size;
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
  std::lock_guard lock(heap.mutex);
  const Allocation *allocation = heap.holding(pointer);
  cleared(*properties).type = ZE_MEMORY_TYPE_UNKNOWN;
  if (allocation) {
    properties->type = allocation->type;
    properties->id = allocation->id;
    properties->pageSize = PAGE_SIZE;
  }
  if (device)
    *device = allocation ? allocation->device : nullptr;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemGetAddressRange(ze_context_handle_t, const void *pointer, void **base,
                                 size_t *size) {
  std::lock_guard lock(heap.mutex);
  const Allocation *allocation = heap.holding(pointer);
  if (!allocation)
    return ZE_RESULT_ERROR_UNKNOWN;
  if (base)
    *base = allocation->bytes.get();
  if (size)
    *size = allocation->size;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextMakeMemoryResident(ze_context_handle_t, ze_device_handle_t, void *pointer,
                                        size_t) {
  return pin(pointer) ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

ze_result_t zeContextEvictMemory(ze_context_handle_t, ze_device_handle_t, void *pointer, size_t) {
  return pin(pointer) ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

} // extern "C"
