#include "host_memory.hpp"
#include "device_pages.hpp"
#include "features.hpp"
#include "memory.hpp"

#include <map>
#include <mutex>

namespace standin::host_memory {

// Imported memory is no allocation: the queries of memory do not know it.
struct Imports {
  std::mutex mutex;
  std::map<const char *, size_t> sizes;

  const char *start_of(const void *pointer) const {
    const char *const address = static_cast<const char *>(pointer);
    auto last = sizes.upper_bound(address);
    if (last == sizes.begin())
      return nullptr;
    --last;
    return address < last->first + last->second ? last->first : nullptr;
  }
};

Imports &imports = *new Imports; // Never destroyed: the adapters release memory from their own destructors.

const Extension REGISTRATION{"ZE_extension_external_memmap_sysmem"};
const ExtensionFunction FUNCTIONS[] = {{"zexDriverImportExternalPointer"}, {"zexDriverReleaseImportedPointer"}};

} // namespace standin::host_memory

// Intel's driver reports it as ordinary host memory, though newer headers have a type for it.
ze_result_t standin::register_host_memory(const SystemMemory &range, void **pointer) {
  if (!range.size)
    return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  if (!range.start || reinterpret_cast<uintptr_t>(range.start) % HOST_PAGE || range.size % HOST_PAGE)
    return misuse("a registration of host memory that is not whole pages", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  if (find_allocation(range.start, range.size))
    return misuse("a registration of memory that the driver already has", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  *pointer = add_allocation({Allocation::REGISTERED, borrowed(range.start), range.size, ZE_MEMORY_TYPE_HOST, nullptr});
  return ZE_RESULT_SUCCESS;
}

bool standin::is_imported(const void *pointer) {
  std::lock_guard lock(host_memory::imports.mutex);
  return host_memory::imports.start_of(pointer);
}

extern "C" {

ze_result_t zexDriverImportExternalPointer(ze_driver_handle_t, void *pointer, size_t size) {
  using standin::host_memory::imports;
  if (!pointer || !size)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  const char *const start = static_cast<const char *>(pointer);
  std::lock_guard lock(imports.mutex);
  const char *const first = imports.start_of(start), *const last = imports.start_of(start + size - 1);
  if (first != last) {
    if (first && last)
      return ZE_RESULT_ERROR_OVERLAPPING_REGIONS;
    return first ? ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE : ZE_RESULT_ERROR_INVALID_SIZE;
  }
  if (!first)
    imports.sizes[start] = size;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zexDriverReleaseImportedPointer(ze_driver_handle_t, void *pointer) {
  using standin::host_memory::imports;
  std::lock_guard lock(imports.mutex);
  return imports.sizes.erase(imports.start_of(pointer)) ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

} // extern "C"
