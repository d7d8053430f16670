// Device memory as a file descriptor. A memfd plays the part of the kernel's dma-buf.
#pragma once

#include "memory.hpp"

#include <mutex>

namespace standin {

constexpr ze_external_memory_type_flags_t DESCRIPTOR_TYPES =
    ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD | ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;

inline const auto *import_desc(const void *chain) {
  return find_extension<ze_external_memory_import_fd_t>(chain, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD);
}

inline const auto *export_desc(const void *chain) {
  return find_extension<ze_external_memory_export_desc_t>(chain, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC);
}

// A new file of device memory, or -1.
int create_memory_file(size_t size);

// The size of such a file, or 0 if the descriptor is anything else.
size_t memory_file_size(int descriptor);

// An allocation's file, which it gets when it is first shared, and the one descriptor that is given out.
class Sharing {
public:
  explicit Sharing(ze_external_memory_type_flags_t types, int file = -1) : types(types), file(file) {}
  ~Sharing();

  // The same descriptor until it has been put back as often as it was given, or -1.
  int give(const Allocation &allocation);
  void put_back();

  const ze_external_memory_type_flags_t types; // What it was allocated to be exported as.

private:
  void close_given();
  std::mutex mutex;
  int file;
  int given = -1;
  int holders = 0;
};

// Maps all the memory behind a descriptor, which stays open.
ze_result_t import_memory(const ze_external_memory_import_fd_t &desc, std::shared_ptr<void> &bytes, size_t &size);

// The same as an allocation of a device.
ze_result_t add_shared_allocation(const ze_external_memory_import_fd_t &desc, Allocation::Origin origin,
                                  ze_device_handle_t device, void **pointer);

// The parts of zeMemAllocDevice and zeMemGetAllocProperties that a chained structure asks for.
ze_result_t import_allocation(const ze_external_memory_import_fd_t &desc, ze_device_handle_t device, void **pointer);
ze_result_t export_allocation(const Allocation &allocation, void *structure);

} // namespace standin
