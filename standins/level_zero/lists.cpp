// Command lists, command queues and fences: how commands reach the scheduler.
#include "lists.hpp"
#include "devices.hpp"
#include "graphs.hpp"

using namespace standin;

struct _ze_fence_handle_t {
  ze_command_queue_handle_t queue;
  std::shared_ptr<Event> event = std::make_shared<Event>();
};

namespace lists {

ze_result_t check_engine(ze_device_handle_t device, uint32_t ordinal, uint32_t index) {
  if (ordinal >= device->engines().size() || index >= device->engines()[ordinal].count)
    return misuse("a queue or a list on an engine that the device lacks", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  return ZE_RESULT_SUCCESS;
}

ze_command_queue_handle_t make_queue(ze_device_handle_t device, const ze_command_queue_desc_t &desc) {
  return new _ze_command_queue_handle_t{device->engines()[desc.ordinal], make_stream(device),
                                        desc.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
}

// The driver cannot tell, and goes ahead.
void check_idle(ze_command_list_handle_t list, const char *what) {
  if (list->in_use.use_count() > 1)
    misuse(what, ZE_RESULT_SUCCESS);
}

// The commands of regular lists, which run one list after another.
ze_result_t gather(const Engines &engines, uint32_t count, ze_command_list_handle_t *lists,
                   std::vector<Command> &commands) {
  if (count == 0)
    return misuse("executing no lists", ZE_RESULT_ERROR_INVALID_SIZE);
  for (uint32_t index = 0; index < count; ++index) {
    const auto &list = *lists[index];
    if (list.immediate || !list.closed)
      return misuse("executing a list that is immediate or open", ZE_RESULT_ERROR_INVALID_ARGUMENT);
    if (list.engines.compute != engines.compute)
      return misuse("executing a list on another kind of engine", ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE);
    if (index)
      commands.push_back({IN_ORDER});
    for (const Command &command : list.recorded) {
      commands.push_back(command);
      if (command.work)
        commands.back().work = [work = command.work, in_use = list.in_use] { work(); };
    }
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t attach(ze_command_list_handle_t list, Command &command, Events events) {
  if (list->closed)
    return misuse("appending to a closed list", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  if (events.wait_count && !events.waits)
    return misuse("a count of events with no list of them", ZE_RESULT_ERROR_INVALID_SIZE);
  if (events.signal && events.signal->event->counter_based && !list->in_order)
    return misuse("a list that is not in order signals a counter-based event", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  for (uint32_t index = 0; index < events.wait_count; ++index)
    command.waits.push_back(events.waits[index]->event);
  if (events.signal)
    command.signals = events.signal->event;
  if (events.reset)
    command.resets = events.reset->event;
  return ZE_RESULT_SUCCESS;
}

// Gives commands to a graph that captures them, to the scheduler, or to the list's record.
ze_result_t pass_on(ze_command_list_handle_t list, const std::vector<Command> &commands) {
  if (auto result = capture(list, commands.front())) {
    for (size_t index = 1; index < commands.size() && result == ZE_RESULT_SUCCESS; ++index)
      result = capture(list, commands[index]);
    return *result;
  }
  if (list->immediate) {
    std::vector<Command> now = commands;
    for (auto &event : now.front().waits)
      event = awaited(event);
    return list->immediate->run(now);
  }
  for (const Command &command : commands) {
    if (command.signals)
      promise(*command.signals);
    list->recorded.push_back(command);
  }
  return ZE_RESULT_SUCCESS;
}

} // namespace lists

ze_result_t _ze_command_queue_handle_t::run(const std::vector<Command> &commands) {
  submit(stream, commands);
  return synchronous ? synchronize(*stream, UINT64_MAX) : ZE_RESULT_SUCCESS;
}

ze_result_t standin::append(ze_command_list_handle_t list, Order order, Events events,
                            std::function<void()> work) {
  return append(list, Command{order, std::move(work)}, events);
}

ze_result_t standin::append(ze_command_list_handle_t list, Command command, Events events) {
  if (const ze_result_t error = lists::attach(list, command, events))
    return error;
  if (list->in_order)
    command.order = IN_ORDER;
  return lists::pass_on(list, {std::move(command)});
}

ze_result_t standin::append_all(ze_command_list_handle_t list, const std::vector<Command> &commands,
                                Events events) {
  Command first{IN_ORDER}, last{IN_ORDER};
  if (const ze_result_t error = lists::attach(list, first, events))
    return error;
  std::swap(first.signals, last.signals);
  std::vector<Command> all{first};
  all.insert(all.end(), commands.begin(), commands.end());
  all.push_back(last);
  return lists::pass_on(list, all);
}

std::vector<std::shared_ptr<Launch>> *standin::recorded_launches(ze_command_list_handle_t list) {
  return list->immediate ? nullptr : &list->launches;
}

extern "C" {

ze_result_t zeCommandListCreate(ze_context_handle_t, ze_device_handle_t device,
                                const ze_command_list_desc_t *desc, ze_command_list_handle_t *list) {
  const uint32_t ordinal = desc->commandQueueGroupOrdinal;
  if (const ze_result_t error = lists::check_engine(device, ordinal, 0))
    return error;
  *list = new _ze_command_list_handle_t{device->engines()[ordinal], (desc->flags & LIST_FLAG_IN_ORDER) != 0};
  (*list)->device = device;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListCreateImmediate(ze_context_handle_t, ze_device_handle_t device,
                                         const ze_command_queue_desc_t *desc,
                                         ze_command_list_handle_t *list) {
  if (const ze_result_t error = lists::check_engine(device, desc->ordinal, desc->index))
    return error;
  std::unique_ptr<_ze_command_queue_handle_t> queue(lists::make_queue(device, *desc));
  *list = new _ze_command_list_handle_t{queue->engines, (desc->flags & QUEUE_FLAG_IN_ORDER) != 0, std::move(queue)};
  (*list)->device = device;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListDestroy(ze_command_list_handle_t list) {
  lists::check_idle(list, "destroying a list that is still executing");
  return destroy(list);
}

ze_result_t zeCommandListClose(ze_command_list_handle_t list) {
  list->closed = !list->immediate;
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListReset(ze_command_list_handle_t list) {
  lists::check_idle(list, "resetting a list that is still executing");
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
    return misuse("the host waits for a regular list", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  return is_capturing(list) ? CAPTURE_UNSUPPORTED : synchronize(*list->immediate->stream, timeout);
}

ze_result_t zeCommandListImmediateAppendCommandListsExp(ze_command_list_handle_t list,
                                                        uint32_t count,
                                                        ze_command_list_handle_t *lists,
                                                        ze_event_handle_t signal,
                                                        uint32_t wait_count,
                                                        ze_event_handle_t *waits) {
  if (!list->immediate)
    return misuse("appending lists to a regular list", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  std::vector<Command> commands;
  if (const ze_result_t error = lists::gather(list->engines, count, lists, commands))
    return error;
  return append_all(list, commands, {signal, wait_count, waits});
}

ze_result_t zeCommandQueueCreate(ze_context_handle_t, ze_device_handle_t device,
                                 const ze_command_queue_desc_t *desc,
                                 ze_command_queue_handle_t *queue) {
  if (const ze_result_t error = lists::check_engine(device, desc->ordinal, desc->index))
    return error;
  *queue = lists::make_queue(device, *desc);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandQueueDestroy(ze_command_queue_handle_t queue) { return destroy(queue); }

ze_result_t zeCommandQueueExecuteCommandLists(ze_command_queue_handle_t queue, uint32_t count,
                                              ze_command_list_handle_t *lists,
                                              ze_fence_handle_t fence) {
  if (fence && fence->queue != queue)
    return misuse("a queue signals the fence of another", ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT);
  std::vector<Command> commands{{IN_ORDER}};
  if (const ze_result_t error = lists::gather(queue->engines, count, lists, commands))
    return error;
  commands.push_back({IN_ORDER, nullptr, {}, fence ? fence->event : nullptr});
  return queue->run(commands);
}

ze_result_t zeCommandQueueSynchronize(ze_command_queue_handle_t queue, uint64_t timeout) {
  return synchronize(*queue->stream, timeout);
}

ze_result_t zeDeviceSynchronize(ze_device_handle_t device) {
  return synchronize(device, UINT64_MAX);
}

ze_result_t zeFenceCreate(ze_command_queue_handle_t queue, const ze_fence_desc_t *desc,
                          ze_fence_handle_t *fence) {
  *fence = new _ze_fence_handle_t{queue};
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
