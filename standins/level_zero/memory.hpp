// The driver's table of the addresses that it knows.
#pragma once

#include "common.hpp"

#include <memory>
#include <optional>

namespace standin {

struct Sharing;

struct Allocation {
  enum Origin { ALLOCATED, IMPORTED, OPENED, MAPPED, REGISTERED };
  Origin origin;
  std::shared_ptr<void> bytes;
  size_t size;
  ze_memory_type_t type;
  ze_device_handle_t device;
  std::shared_ptr<Sharing> sharing = nullptr; // Null if it cannot be shared.
  uint64_t id = 0;
};

// Gives its address.
void *add_allocation(Allocation allocation);

// The allocation that holds any of the bytes.
std::optional<Allocation> find_allocation(const void *pointer, size_t size = 1);

// Takes the allocation that holds `pointer` out of the table.
std::optional<Allocation> remove_allocation(const void *pointer);

// For memory that the table does not own.
inline std::shared_ptr<void> borrowed(const void *pointer) {
  return {const_cast<void *>(pointer), [](void *) {}};
}

// Keeps the allocation that holds `pointer`, if any, from being returned to the system. Intel's
// driver too lets a command finish with memory that was freed after the command was submitted.
std::shared_ptr<const void> pin(const void *pointer);

// A device's account of its memory. Host memory counts under the null device.
uint64_t free_memory(ze_device_handle_t device);
bool take_memory(ze_device_handle_t device, size_t size);
void return_memory(ze_device_handle_t device, size_t size);

} // namespace standin
