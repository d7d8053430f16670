// Reserved addresses, physical memory, and the mappings between them. Access is kept for each page,
// as the spec has it. Intel's driver keeps one value for a whole reservation.
#include "device_pages.hpp"
#include "external_memory.hpp"

#include <fcntl.h>
#include <map>
#include <unistd.h>

using namespace standin;

struct _ze_physical_mem_handle_t {
  uint64_t id;
  int file;
  size_t size;
  ze_device_handle_t device;
  bool imported;
  int given = -1;
};

namespace standin::virtual_memory {

constexpr auto NO_ACCESS = ZE_MEMORY_ACCESS_ATTRIBUTE_NONE;

struct Reservation {
  std::shared_ptr<void> pages;
  size_t size;
};

struct Mapping {
  size_t size;
  ze_physical_mem_handle_t physical;
};

struct Properties : ze_base_properties_t {
  uint64_t id;
  uint64_t size;
};

struct Space {
  std::mutex mutex;
  std::map<const char *, Reservation> reservations;
  std::map<const char *, Mapping> mappings;
  uint64_t last_id = 0;
};

Space &space = *new Space; // Never destroyed: the adapters free memory from their own destructors.

const char *address(const void *pointer) { return static_cast<const char *>(pointer); }

size_t page_size(size_t size) { return size < LARGE_PAGE ? DEVICE_PAGE : LARGE_PAGE; }

bool is_whole_pages(size_t size) { return size && size % page_size(size) == 0; }

ze_result_t check_range(const void *start, size_t size) {
  if (!size)
    return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  auto last = space.reservations.upper_bound(address(start));
  if (last == space.reservations.begin())
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  const auto &[base, reservation] = *--last;
  const size_t offset = address(start) - base;
  if (offset >= reservation.size || size > reservation.size - offset)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  return offset % DEVICE_PAGE || size % HOST_PAGE ? ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT : ZE_RESULT_SUCCESS;
}

// Ends every mapping that starts in the range.
void unmap(const char *start, size_t size) {
  auto each = space.mappings.lower_bound(start);
  for (; each != space.mappings.end() && each->first < start + size; each = space.mappings.erase(each)) {
    remove_allocation(each->first);
    map_pages(each->first, each->second.size, -1, 0, NO_ACCESS);
  }
}

} // namespace standin::virtual_memory

extern "C" {

ze_result_t zeVirtualMemQueryPageSize(ze_context_handle_t, ze_device_handle_t, size_t size, size_t *page) {
  *page = virtual_memory::page_size(size);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeVirtualMemReserve(ze_context_handle_t, const void *wish, size_t size, void **start) {
  using virtual_memory::space;
  if (!size || size % HOST_PAGE)
    return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  const auto pages = reserve_pages(wish, size, LARGE_PAGE);
  if (!pages)
    return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  *start = pages.get();
  std::lock_guard lock(space.mutex);
  space.reservations[virtual_memory::address(*start)] = {pages, size};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeVirtualMemFree(ze_context_handle_t, const void *start, size_t size) {
  using virtual_memory::space;
  std::lock_guard lock(space.mutex);
  const auto found = space.reservations.find(virtual_memory::address(start));
  if (found == space.reservations.end() || found->second.size != size)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  virtual_memory::unmap(found->first, size);
  space.reservations.erase(found);
  return ZE_RESULT_SUCCESS;
}

// An import leaves the descriptor open, unlike that of zeMemAllocDevice.
ze_result_t zePhysicalMemCreate(ze_context_handle_t, ze_device_handle_t device, ze_physical_mem_desc_t *desc,
                                ze_physical_mem_handle_t *physical) {
  using virtual_memory::space;
  const auto *import = import_desc(desc->pNext);
  const auto *exports = export_desc(desc->pNext);
  if (desc->pNext && !((import ? import->flags : exports ? exports->flags : 0) & DESCRIPTOR_TYPES))
    return ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  if (!virtual_memory::is_whole_pages(desc->size))
    return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  if (import ? memory_file_size(import->fd) < desc->size : !take_memory(device, desc->size))
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  const int file = import ? fcntl(import->fd, F_DUPFD_CLOEXEC, 0) : create_memory_file(desc->size);
  if (file < 0) {
    return_memory(device, import ? 0 : desc->size);
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  }
  std::lock_guard lock(space.mutex);
  *physical = new _ze_physical_mem_handle_t{++space.last_id, file, desc->size, device, import != nullptr};
  return ZE_RESULT_SUCCESS;
}

// Intel's driver frees the pages at once, whatever still maps them.
ze_result_t zePhysicalMemDestroy(ze_context_handle_t, ze_physical_mem_handle_t physical) {
  using virtual_memory::space;
  std::lock_guard lock(space.mutex);
  for (const auto &[start, mapping] : space.mappings)
    if (mapping.physical == physical)
      misuse("physical memory is destroyed while it is mapped", ZE_RESULT_SUCCESS);
  return_memory(physical->device, physical->imported ? 0 : physical->size);
  close(physical->file);
  return destroy(physical);
}

// Intel's driver makes one descriptor, and gives its number ever after, even if someone has closed it.
ze_result_t zePhysicalMemGetProperties(ze_context_handle_t, ze_physical_mem_handle_t physical,
                                       virtual_memory::Properties *properties) {
  std::lock_guard lock(virtual_memory::space.mutex);
  properties->id = physical->id;
  properties->size = physical->size;
  auto *out = static_cast<ze_external_memory_export_fd_t *>(properties->pNext);
  if (!out)
    return ZE_RESULT_SUCCESS;
  if (out->stype != ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD)
    return ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  if (physical->given < 0)
    physical->given = fcntl(physical->file, F_DUPFD_CLOEXEC, 0);
  out->fd = physical->given;
  return out->fd < 0 ? ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY : ZE_RESULT_SUCCESS;
}

ze_result_t zeVirtualMemMap(ze_context_handle_t, const void *start, size_t size, ze_physical_mem_handle_t physical,
                            size_t offset, ze_memory_access_attribute_t access) {
  using virtual_memory::space;
  std::lock_guard lock(space.mutex);
  if (!virtual_memory::is_whole_pages(size) || offset % DEVICE_PAGE)
    return ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT;
  if (const ze_result_t error = virtual_memory::check_range(start, size))
    return error;
  if (access > ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY)
    return ZE_RESULT_ERROR_INVALID_ENUMERATION;
  if (find_allocation(start, size))
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (offset > physical->size || size > physical->size - offset)
    return misuse("a mapping beyond the end of its physical memory", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  if (!map_pages(start, size, physical->file, offset, access))
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  space.mappings[virtual_memory::address(start)] = {size, physical};
  add_allocation({Allocation::MAPPED, borrowed(start), size, ZE_MEMORY_TYPE_DEVICE, physical->device});
  return ZE_RESULT_SUCCESS;
}

// Intel's driver succeeds where nothing is mapped.
ze_result_t zeVirtualMemUnmap(ze_context_handle_t, const void *start, size_t size) {
  if (!virtual_memory::is_whole_pages(size))
    return ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT;
  std::lock_guard lock(virtual_memory::space.mutex);
  if (!virtual_memory::check_range(start, size))
    virtual_memory::unmap(virtual_memory::address(start), size);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeVirtualMemSetAccessAttribute(ze_context_handle_t, const void *start, size_t size,
                                           ze_memory_access_attribute_t access) {
  std::lock_guard lock(virtual_memory::space.mutex);
  if (const ze_result_t error = virtual_memory::check_range(start, size))
    return error;
  if (access > ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY)
    return ZE_RESULT_ERROR_INVALID_ENUMERATION;
  set_access(start, size, access);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeVirtualMemGetAccessAttribute(ze_context_handle_t, const void *start, size_t size,
                                           ze_memory_access_attribute_t *access, size_t *alike) {
  std::lock_guard lock(virtual_memory::space.mutex);
  if (const ze_result_t error = virtual_memory::check_range(start, size))
    return error;
  std::tie(*access, *alike) = access_at(start);
  *alike = std::min(*alike, size);
  return ZE_RESULT_SUCCESS;
}

} // extern "C"
