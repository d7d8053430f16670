// The pages of device memory, which the host may not touch. They are inaccessible but while a command
// runs, so commands and kernels use the same addresses as the application, and a stray access faults.
#pragma once

#include "common.hpp"

#include <memory>

namespace standin {

constexpr size_t HOST_PAGE = 4096;
constexpr size_t DEVICE_PAGE = 64 << 10;
constexpr size_t LARGE_PAGE = 2 << 20;

constexpr size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

// All device memory is accessible while one of these exists. Hold it around a command's work, and
// never around the application's code.
struct DeviceAccess {
  DeviceAccess();
  ~DeviceAccess();
  DeviceAccess(const DeviceAccess &) = delete;
};

// Fresh pages, or null if there is no room.
std::shared_ptr<void> allocate_pages(size_t size, size_t alignment);

// Addresses with no memory behind them and no access, at `wish` if that is free. Null if there is no room.
std::shared_ptr<void> reserve_pages(const void *wish, size_t size, size_t alignment);

// Puts a part of a file behind reserved addresses, or nothing if `file` is -1.
bool map_pages(const void *start, size_t size, int file, size_t offset, ze_memory_access_attribute_t access);

// Writes allocated pages to a file, which from then on is behind them. Waits until no command runs.
bool move_pages(void *start, size_t size, int file);

// What commands may do with reserved addresses, and how many bytes from `start` are alike in that.
void set_access(const void *start, size_t size, ze_memory_access_attribute_t access);
std::pair<ze_memory_access_attribute_t, size_t> access_at(const void *start);

} // namespace standin
