#pragma once

#include "common.hpp"

#include <memory>

namespace standin {

// Keeps the allocation that holds `pointer`, if any, from being returned to the system. Intel's
// driver too lets a command finish with memory that was freed after the command was submitted.
std::shared_ptr<const void> pin(const void *pointer);

uint64_t free_memory(ze_device_handle_t device);

} // namespace standin
