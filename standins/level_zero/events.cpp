// Event pools and events, as the host sees them.
#include "features.hpp"
#include "scheduler.hpp"

using namespace standin;

struct _ze_event_pool_handle_t {
  uint32_t size;
  bool counter_based;
};

namespace {

ze_result_t set_from_host(ze_event_handle_t handle, bool raised) {
  if (handle->event->counter_based) // Level Zero forbids it: only commands move a counter.
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  set_signal(*handle->event, raised);
  return ZE_RESULT_SUCCESS;
}

struct CounterEventDesc : ze_base_desc_t {
  static constexpr uint32_t IPC = 1 << 3;
  uint32_t flags;
};

ze_result_t create_counter_event(ze_context_handle_t, ze_device_handle_t,
                                 const CounterEventDesc *desc, ze_event_handle_t *handle) {
  if (desc->flags & CounterEventDesc::IPC)
    return refuse("events shared between processes");
  *handle = new _ze_event_handle_t{std::make_shared<Event>(true)};
  return ZE_RESULT_SUCCESS;
}

const ExtensionFunction CREATE_COUNTER_EVENT("zexCounterBasedEventCreate2", create_counter_event);

} // namespace

extern "C" {

ze_result_t zeEventPoolCreate(ze_context_handle_t, const ze_event_pool_desc_t *desc, uint32_t,
                              ze_device_handle_t *, ze_event_pool_handle_t *pool) {
  if (desc->flags & ZE_EVENT_POOL_FLAG_IPC)
    return refuse("events shared between processes");
  const bool counter_based = find_extension(desc->pNext, STYPE_COUNTER_BASED_POOL);
  *pool = new _ze_event_pool_handle_t{desc->count, counter_based};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolDestroy(ze_event_pool_handle_t pool) { return destroy(pool); }

ze_result_t zeEventCreate(ze_event_pool_handle_t pool, const ze_event_desc_t *desc,
                          ze_event_handle_t *handle) {
  if (desc->index >= pool->size)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  *handle = new _ze_event_handle_t{std::make_shared<Event>(pool->counter_based)};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventDestroy(ze_event_handle_t handle) { return destroy(handle); }

ze_result_t zeEventHostSignal(ze_event_handle_t handle) { return set_from_host(handle, true); }

ze_result_t zeEventHostReset(ze_event_handle_t handle) { return set_from_host(handle, false); }

ze_result_t zeEventHostSynchronize(ze_event_handle_t handle, uint64_t timeout) {
  return synchronize(*handle->event, timeout);
}

ze_result_t zeEventQueryStatus(ze_event_handle_t handle) { return synchronize(*handle->event, 0); }

ze_result_t zeEventQueryKernelTimestamp(ze_event_handle_t handle,
                                        ze_kernel_timestamp_result_t *times) {
  const Signal signal = read_signal(*handle->event);
  if (!signal.raised)
    return ZE_RESULT_NOT_READY;
  times->global = times->context = {signal.start, signal.end};
  return ZE_RESULT_SUCCESS;
}

} // extern "C"
