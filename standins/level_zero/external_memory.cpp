#include "external_memory.hpp"
#include "device_pages.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace standin {

// Its seals tell a file of device memory from any other.
constexpr int MEMORY_FILE_SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

int create_memory_file(size_t size) {
  const int file = memfd_create("urcts-stand-in", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (file < 0 || (ftruncate(file, size) == 0 && fcntl(file, F_ADD_SEALS, MEMORY_FILE_SEALS) == 0))
    return file;
  close(file);
  return -1;
}

size_t memory_file_size(int descriptor) {
  struct stat status;
  const int seals = fcntl(descriptor, F_GET_SEALS);
  const bool is_ours = seals >= 0 && (seals & MEMORY_FILE_SEALS) == MEMORY_FILE_SEALS;
  return is_ours && fstat(descriptor, &status) == 0 ? status.st_size : 0;
}

Sharing::~Sharing() {
  close_given();
  if (file >= 0)
    close(file);
}

int Sharing::give(const Allocation &allocation) {
  std::lock_guard lock(mutex);
  if (file < 0) {
    const size_t size = round_up(allocation.size, HOST_PAGE);
    const int fresh = create_memory_file(size);
    if (fresh >= 0 && move_pages(allocation.bytes.get(), size, fresh))
      file = fresh;
    else if (fresh >= 0)
      close(fresh);
  }
  if (given < 0)
    given = fcntl(file, F_DUPFD_CLOEXEC, 0);
  holders += given >= 0;
  return given;
}

void Sharing::put_back() {
  std::lock_guard lock(mutex);
  if (holders && --holders == 0)
    close_given();
}

// The application may have closed it, and its number may be another file's by now.
void Sharing::close_given() {
  struct stat ours, theirs;
  if (given >= 0 && fstat(file, &ours) == 0 && fstat(given, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
      ours.st_ino == theirs.st_ino)
    close(given);
  given = -1;
}

ze_result_t import_memory(const ze_external_memory_import_fd_t &desc, std::shared_ptr<void> &bytes, size_t &size) {
  if (desc.flags != ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD && desc.flags != ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF)
    return ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION;
  size = memory_file_size(desc.fd);
  bytes = size ? reserve_pages(nullptr, size, DEVICE_PAGE) : nullptr;
  const bool mapped = bytes && map_pages(bytes.get(), size, desc.fd, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE);
  return mapped ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

ze_result_t add_shared_allocation(const ze_external_memory_import_fd_t &desc, Allocation::Origin origin,
                                  ze_device_handle_t device, void **pointer) {
  Allocation allocation{origin, nullptr, 0, ZE_MEMORY_TYPE_DEVICE, device};
  if (const ze_result_t error = import_memory(desc, allocation.bytes, allocation.size))
    return error;
  allocation.sharing = std::make_shared<Sharing>(desc.flags, fcntl(desc.fd, F_DUPFD_CLOEXEC, 0));
  *pointer = add_allocation(std::move(allocation));
  return ZE_RESULT_SUCCESS;
}

// Intel's driver ignores the size that was asked for, and closes the descriptor.
ze_result_t import_allocation(const ze_external_memory_import_fd_t &desc, ze_device_handle_t device, void **pointer) {
  const ze_result_t error = add_shared_allocation(desc, Allocation::IMPORTED, device, pointer);
  if (!error)
    close(desc.fd);
  return error;
}

ze_result_t export_allocation(const Allocation &allocation, void *structure) {
  auto &out = *static_cast<ze_external_memory_export_fd_t *>(structure);
  if (out.stype == ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_WIN32)
    return refuse("a Windows handle");
  if (out.stype != ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD)
    return ZE_RESULT_ERROR_INVALID_ENUMERATION;
  if (allocation.type == ZE_MEMORY_TYPE_SHARED)
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  if (!allocation.sharing || !(out.flags & allocation.sharing->types))
    return misuse("an export of memory that was not allocated for it", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  out.fd = allocation.sharing->give(allocation);
  return out.fd < 0 ? ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY : ZE_RESULT_SUCCESS;
}

} // namespace standin

// Intel's driver lists only dma-buf, though it takes the same descriptor as an opaque one.
extern "C" ze_result_t zeDeviceGetExternalMemoryProperties(ze_device_handle_t,
                                                           ze_device_external_memory_properties_t *properties) {
  auto &out = standin::cleared(*properties);
  out.memoryAllocationImportTypes = out.memoryAllocationExportTypes = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
  return ZE_RESULT_SUCCESS;
}
