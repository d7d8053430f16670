// Functions of the application that run at their place in a list.
#include "features.hpp"
#include "lists.hpp"

using namespace standin;

namespace host_tasks {
const ExtensionFunction APPEND("zeCommandListAppendHostFunction");
}

// The engine stands still until the function returns.
extern "C" ze_result_t zeCommandListAppendHostFunction(ze_command_list_handle_t list, void (*function)(void *),
                                                       void *data, const void *, ze_event_handle_t signal,
                                                       uint32_t wait_count, ze_event_handle_t *waits) {
  if (!function)
    return misuse("a host function that is null", ZE_RESULT_ERROR_INVALID_NULL_POINTER);
  Command command{BEFORE_LATER, [=] { function(data); }};
  command.on_host = true;
  return append(list, command, {signal, wait_count, waits});
}
