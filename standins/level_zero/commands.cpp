// The commands that can be appended to a list, kernel launches aside.
#include "lists.hpp"
#include "memory.hpp"

using namespace standin;

namespace {

// One side of a copy between rectangular regions.
struct Region {
  const void *base;
  ze_copy_region_t box;
  size_t row_pitch;
  size_t slice_pitch;

  char *row(size_t y, size_t z) const {
    const size_t slice = box.depth ? (box.originZ + z) * slice_pitch : 0; // Depth 0 means 2D.
    const size_t offset = slice + (box.originY + y) * row_pitch + box.originX;
    return static_cast<char *>(const_cast<void *>(base)) + offset;
  }
};

// A hint moves nothing in host memory, but it takes its turn in the list.
ze_result_t append_hint(ze_command_list_handle_t list, const void *pointer) {
  if (!pointer)
    return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  return append(list, UNORDERED, {});
}

} // namespace

extern "C" {

ze_result_t zeCommandListAppendMemoryCopy(ze_command_list_handle_t list, void *to,
                                          const void *from, size_t size, ze_event_handle_t signal,
                                          uint32_t wait_count, ze_event_handle_t *waits) {
  if (!to || !from)
    return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  return append(list, UNORDERED, {signal, wait_count, waits},
                [=, pins = std::pair(pin(to), pin(from))] { std::memmove(to, from, size); });
}

ze_result_t zeCommandListAppendMemoryCopyRegion(
    ze_command_list_handle_t list, void *to, const ze_copy_region_t *to_box, uint32_t to_row_pitch,
    uint32_t to_slice_pitch, const void *from, const ze_copy_region_t *from_box,
    uint32_t from_row_pitch, uint32_t from_slice_pitch, ze_event_handle_t signal,
    uint32_t wait_count, ze_event_handle_t *waits) {
  if (!to || !from || !to_box || !from_box)
    return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  const Region target{to, *to_box, to_row_pitch, to_slice_pitch};
  const Region source{from, *from_box, from_row_pitch, from_slice_pitch};
  auto copy = [=, pins = std::pair(pin(to), pin(from))] {
    for (size_t z = 0; z < std::max(source.box.depth, 1u); ++z)
      for (size_t y = 0; y < source.box.height; ++y)
        std::memmove(target.row(y, z), source.row(y, z), source.box.width);
  };
  return append(list, UNORDERED, {signal, wait_count, waits}, copy);
}

ze_result_t zeCommandListAppendMemoryFill(ze_command_list_handle_t list, void *to,
                                          const void *pattern, size_t pattern_size, size_t size,
                                          ze_event_handle_t signal, uint32_t wait_count,
                                          ze_event_handle_t *waits) {
  if (!to || !pattern)
    return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  if (pattern_size == 0)
    return ZE_RESULT_ERROR_INVALID_SIZE;
  if (pattern_size > list->engines.max_fill_pattern)
    return misuse("a fill whose pattern is too long for a copy engine", ZE_RESULT_ERROR_INVALID_SIZE);
  const std::string bytes(static_cast<const char *>(pattern), pattern_size);
  auto fill = [=, pinned = pin(to)] {
    char *start = static_cast<char *>(to);
    for (size_t done = bytes.copy(start, size); done < size; done *= 2)
      std::memcpy(start + done, start, std::min(done, size - done));
  };
  return append(list, UNORDERED, {signal, wait_count, waits}, fill);
}

ze_result_t zeCommandListAppendMemoryPrefetch(ze_command_list_handle_t list, const void *pointer,
                                              size_t) {
  return append_hint(list, pointer);
}

ze_result_t zeCommandListAppendMemAdvise(ze_command_list_handle_t list, ze_device_handle_t,
                                         const void *pointer, size_t, ze_memory_advice_t) {
  return append_hint(list, pointer);
}

// Given events, a barrier waits for those alone, and not for the commands before it.
ze_result_t zeCommandListAppendBarrier(ze_command_list_handle_t list, ze_event_handle_t signal,
                                       uint32_t wait_count, ze_event_handle_t *waits) {
  return append(list, wait_count ? BEFORE_LATER : IN_ORDER, {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendWaitOnEvents(ze_command_list_handle_t list, uint32_t wait_count,
                                            ze_event_handle_t *waits) {
  return append(list, BEFORE_LATER, {nullptr, wait_count, waits});
}

ze_result_t zeCommandListAppendSignalEvent(ze_command_list_handle_t list,
                                           ze_event_handle_t signal) {
  if (!signal)
    return misuse("zeCommandListAppendSignalEvent with a null event", ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
  return append(list, AFTER_EARLIER, {signal});
}

ze_result_t zeCommandListAppendEventReset(ze_command_list_handle_t list, ze_event_handle_t handle) {
  if (!handle)
    return misuse("zeCommandListAppendEventReset with a null event", ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
  if (handle->event->counter_based)
    return misuse("a command resets a counter-based event", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  return append(list, IN_ORDER, {nullptr, 0, nullptr, handle});
}

ze_result_t zeCommandListAppendWriteGlobalTimestamp(ze_command_list_handle_t list, uint64_t *to,
                                                    ze_event_handle_t signal, uint32_t wait_count,
                                                    ze_event_handle_t *waits) {
  return append(list, AFTER_EARLIER, {signal, wait_count, waits},
                [to, pinned = pin(to)] { *to = now(); });
}

ze_result_t zeCommandListAppendQueryKernelTimestamps(ze_command_list_handle_t list, uint32_t count,
                                                     ze_event_handle_t *handles, void *to,
                                                     const size_t *offsets,
                                                     ze_event_handle_t signal, uint32_t wait_count,
                                                     ze_event_handle_t *waits) {
  std::vector<std::pair<std::shared_ptr<Event>, char *>> queries;
  for (uint32_t index = 0; index < count; ++index) {
    const size_t offset = offsets ? offsets[index] : index * sizeof(ze_kernel_timestamp_result_t);
    queries.emplace_back(handles[index]->event, static_cast<char *>(to) + offset);
  }
  return append(list, AFTER_EARLIER, {signal, wait_count, waits}, [queries, pinned = pin(to)] {
    for (const auto &[event, place] : queries) {
      const Stamps seen = read_stamps(*event).value_or(Stamps{});
      const ze_kernel_timestamp_result_t times{{seen.start, seen.end}, {seen.start, seen.end}};
      std::memcpy(place, &times, sizeof times);
    }
  });
}

} // extern "C"
