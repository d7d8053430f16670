#pragma once

#include "scheduler.hpp"

namespace standin {

// The three arguments with which most appends end, and the event that a reset command resets.
struct Events {
  ze_event_handle_t signal = nullptr;
  uint32_t wait_count = 0;
  ze_event_handle_t *waits = nullptr;
  ze_event_handle_t reset = nullptr;
};

// Records a command in a regular list, or submits it if the list is immediate.
ze_result_t append(ze_command_list_handle_t list, Order order, Events events,
                   std::function<void()> work = nullptr);

// The launches recorded in a regular list, in order, so that they can be changed. Null if the list
// is immediate.
struct Launch;
std::vector<std::shared_ptr<Launch>> *recorded_launches(ze_command_list_handle_t list);

} // namespace standin
