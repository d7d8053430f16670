// The application's own memory: registered as a host allocation, or imported to speed up copies.
#pragma once

#include "common.hpp"

namespace standin {

constexpr uint32_t STYPE_SYSTEM_MEMORY = 0x20037;

struct SystemMemory : ze_base_desc_t {
  void *start;
  uint64_t size;
};

// The part of zeMemAllocHost that this structure asks for.
ze_result_t register_host_memory(const SystemMemory &range, void **pointer);

bool is_imported(const void *pointer);

} // namespace standin
