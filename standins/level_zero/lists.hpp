#pragma once

#include "models.hpp"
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
ze_result_t append(ze_command_list_handle_t list, Command command, Events events);

// Appends commands that were recorded elsewhere, all between the waits and the signal.
ze_result_t append_all(ze_command_list_handle_t list, const std::vector<Command> &commands, Events events);

// The launches recorded in a regular list, in order, so that they can be changed. Null if the list
// is immediate.
struct Launch;
std::vector<std::shared_ptr<Launch>> *recorded_launches(ze_command_list_handle_t list);

} // namespace standin

struct _ze_command_queue_handle_t {
  const standin::Engines &engines;
  const std::shared_ptr<standin::Stream> stream;
  const bool synchronous;

  ze_result_t run(const std::vector<standin::Command> &commands);
};

struct _ze_command_list_handle_t {
  const standin::Engines &engines;
  bool in_order;
  std::unique_ptr<_ze_command_queue_handle_t> immediate = nullptr; // Null in a regular list.
  std::vector<standin::Command> recorded = {};
  std::vector<std::shared_ptr<standin::Launch>> launches = {};
  bool closed = false;
  std::shared_ptr<int> in_use = std::make_shared<int>(); // Each unfinished piece of its work holds a copy.
  ze_device_handle_t device = nullptr;
};
