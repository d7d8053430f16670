// Command lists, command queues and fences: how commands reach the scheduler.
#include "lists.hpp"

using namespace standin;

struct _ze_command_queue_handle_t {
  _ze_command_queue_handle_t(ze_device_handle_t device, const ze_command_queue_desc_t &desc)
      : stream(make_stream(device)), synchronous(desc.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS) {}

  ze_result_t run(const std::vector<Command> &commands) {
    submit(stream, commands);
    return synchronous ? synchronize(*stream, UINT64_MAX) : ZE_RESULT_SUCCESS;
  }

  const std::shared_ptr<Stream> stream;
  const bool synchronous;
};

struct _ze_command_list_handle_t {
  bool in_order;
  std::unique_ptr<_ze_command_queue_handle_t> immediate = nullptr; // Null in a regular list.
  std::vector<Command> recorded = {};
  std::vector<std::shared_ptr<Launch>> launches = {};
  bool closed = false;
};

struct _ze_fence_handle_t {
  std::shared_ptr<Event> event = std::make_shared<Event>();
};

namespace {

ze_result_t attach(Command &command, Events events) {
  if (events.wait_count && !events.waits)
    return ZE_RESULT_ERROR_INVALID_SIZE;
  for (uint32_t index = 0; index < events.wait_count; ++index) {
    if (!events.waits[index])
      return ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
    command.waits.push_back(events.waits[index]->event);
  }
  if (events.signal)
    command.signals = events.signal->event;
  if (events.reset)
    command.resets = events.reset->event;
  return ZE_RESULT_SUCCESS;
}

// Runs regular lists one after another, between two commands of the caller's.
ze_result_t replay(_ze_command_queue_handle_t &queue, const Command &first, uint32_t count,
                   ze_command_list_handle_t *lists, const Command &last) {
  std::vector<Command> commands{first};
  for (uint32_t index = 0; index < count; ++index) {
    const auto &list = *lists[index];
    if (list.immediate || !list.closed)
      return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    if (index)
      commands.push_back({IN_ORDER});
    commands.insert(commands.end(), list.recorded.begin(), list.recorded.end());
  }
  commands.push_back(last);
  return queue.run(commands);
}

} // namespace

ze_result_t standin::append(ze_command_list_handle_t list, Order order, Events events,
                            std::function<void()> work) {
  if (!list)
    return ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
  Command command{list->in_order ? IN_ORDER : order, std::move(work)};
  if (const ze_result_t error = attach(command, events))
    return error;
  const bool moves_counter = command.signals && command.signals->counter_based;
  if (list->closed || (moves_counter && !list->in_order))
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (list->immediate)
    return list->immediate->run({command});
  list->recorded.push_back(std::move(command));
  return ZE_RESULT_SUCCESS;
}

std::vector<std::shared_ptr<Launch>> *standin::recorded_launches(ze_command_list_handle_t list) {
  return list->immediate ? nullptr : &list->launches;
}

extern "C" {

ze_result_t zeCommandListCreate(ze_context_handle_t, ze_device_handle_t,
                                const ze_command_list_desc_t *desc,
                                ze_command_list_handle_t *list) {
  *list = new _ze_command_list_handle_t{(desc->flags & LIST_FLAG_IN_ORDER) != 0};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListCreateImmediate(ze_context_handle_t, ze_device_handle_t device,
                                         const ze_command_queue_desc_t *desc,
                                         ze_command_list_handle_t *list) {
  *list = new _ze_command_list_handle_t{(desc->flags & QUEUE_FLAG_IN_ORDER) != 0};
  (*list)->immediate = std::make_unique<_ze_command_queue_handle_t>(device, *desc);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListDestroy(ze_command_list_handle_t list) { return destroy(list); }

ze_result_t zeCommandListClose(ze_command_list_handle_t list) {
  list->closed = !list->immediate;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListReset(ze_command_list_handle_t list) {
  list->recorded.clear();
  list->launches.clear();
  list->closed = false;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListIsImmediate(ze_command_list_handle_t list, ze_bool_t *is_immediate) {
  *is_immediate = list->immediate != nullptr;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListHostSynchronize(ze_command_list_handle_t list, uint64_t timeout) {
  if (!list->immediate)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  return synchronize(*list->immediate->stream, timeout);
}

ze_result_t zeCommandListImmediateAppendCommandListsExp(ze_command_list_handle_t list,
                                                        uint32_t count,
                                                        ze_command_list_handle_t *lists,
                                                        ze_event_handle_t signal,
                                                        uint32_t wait_count,
                                                        ze_event_handle_t *waits) {
  if (!list->immediate)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  Command first{IN_ORDER};
  if (const ze_result_t error = attach(first, {nullptr, wait_count, waits}))
    return error;
  const Command last{IN_ORDER, nullptr, {}, signal ? signal->event : nullptr};
  return replay(*list->immediate, first, count, lists, last);
}

ze_result_t zeCommandQueueCreate(ze_context_handle_t, ze_device_handle_t device,
                                 const ze_command_queue_desc_t *desc,
                                 ze_command_queue_handle_t *queue) {
  *queue = new _ze_command_queue_handle_t(device, *desc);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandQueueDestroy(ze_command_queue_handle_t queue) { return destroy(queue); }

ze_result_t zeCommandQueueExecuteCommandLists(ze_command_queue_handle_t queue, uint32_t count,
                                              ze_command_list_handle_t *lists,
                                              ze_fence_handle_t fence) {
  const Command last{IN_ORDER, nullptr, {}, fence ? fence->event : nullptr};
  return replay(*queue, {IN_ORDER}, count, lists, last);
}

ze_result_t zeCommandQueueSynchronize(ze_command_queue_handle_t queue, uint64_t timeout) {
  return synchronize(*queue->stream, timeout);
}

ze_result_t zeDeviceSynchronize(ze_device_handle_t device) {
  return synchronize(device, UINT64_MAX);
}

ze_result_t zeFenceCreate(ze_command_queue_handle_t, const ze_fence_desc_t *desc,
                          ze_fence_handle_t *fence) {
  *fence = new _ze_fence_handle_t;
  set_signal(*(*fence)->event, desc->flags & ZE_FENCE_FLAG_SIGNALED);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeFenceDestroy(ze_fence_handle_t fence) { return destroy(fence); }

ze_result_t zeFenceHostSynchronize(ze_fence_handle_t fence, uint64_t timeout) {
  return synchronize(*fence->event, timeout);
}

ze_result_t zeFenceQueryStatus(ze_fence_handle_t fence) { return synchronize(*fence->event, 0); }

// A new signal, so that an execution still in flight cannot raise the fence for the next one.
ze_result_t zeFenceReset(ze_fence_handle_t fence) {
  fence->event = std::make_shared<Event>();
  return ZE_RESULT_SUCCESS;
}

} // extern "C"
