// Device memory that another process opens. As with Intel's driver on a Data Center GPU Max, a handle
// starts with a descriptor, which the application must carry over and replace by its own number.
#include "external_memory.hpp"

#include <map>

using namespace standin;

namespace standin::ipc_memory {

struct Handle {
  int64_t descriptor;
  uint64_t allocation_id;
};

struct Given {
  std::mutex mutex;
  std::map<uint64_t, std::weak_ptr<Sharing>> by_id;
};

Given &given = *new Given; // Never destroyed: the adapters put handles back from their own destructors.

Handle unpack(const ze_ipc_mem_handle_t &packed) {
  Handle handle;
  std::memcpy(&handle, packed.data, sizeof handle);
  return handle;
}

} // namespace standin::ipc_memory

extern "C" {

ze_result_t zeMemGetIpcHandle(ze_context_handle_t, const void *pointer, ze_ipc_mem_handle_t *packed) {
  const auto allocation = find_allocation(pointer);
  if (!allocation)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (!allocation->sharing)
    return refuse("a handle of memory that is no device allocation");
  const ipc_memory::Handle handle{allocation->sharing->give(*allocation), allocation->id};
  if (handle.descriptor < 0)
    return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  *packed = {};
  std::memcpy(packed->data, &handle, sizeof handle);
  std::lock_guard lock(ipc_memory::given.mutex);
  auto &by_id = ipc_memory::given.by_id;
  for (auto each = by_id.begin(); each != by_id.end();)
    each = each->second.expired() ? by_id.erase(each) : std::next(each);
  by_id[allocation->id] = allocation->sharing;
  return ZE_RESULT_SUCCESS;
}

// Intel's driver accepts a handle that it does not know.
ze_result_t zeMemPutIpcHandle(ze_context_handle_t, ze_ipc_mem_handle_t packed) {
  std::lock_guard lock(ipc_memory::given.mutex);
  const auto found = ipc_memory::given.by_id.find(ipc_memory::unpack(packed).allocation_id);
  if (const auto sharing = found == ipc_memory::given.by_id.end() ? nullptr : found->second.lock())
    sharing->put_back();
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemOpenIpcHandle(ze_context_handle_t, ze_device_handle_t device, ze_ipc_mem_handle_t packed,
                               ze_ipc_memory_flags_t, void **pointer) {
  const ze_external_memory_import_fd_t desc{ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD, nullptr,
                                            ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF,
                                            static_cast<int>(ipc_memory::unpack(packed).descriptor)};
  return add_shared_allocation(desc, Allocation::OPENED, device, pointer);
}

ze_result_t zeMemCloseIpcHandle(ze_context_handle_t, const void *pointer) {
  if (const auto found = find_allocation(pointer); found && found->origin != Allocation::OPENED)
    return misuse("zeMemCloseIpcHandle of memory that was not opened", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  return remove_allocation(pointer) ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

} // extern "C"
