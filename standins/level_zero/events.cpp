// Event pools and events, as the host sees them.
#include "features.hpp"
#include "graphs.hpp"
#include "shared_events.hpp"

using namespace standin;

struct _ze_event_pool_handle_t {
  uint32_t size;
  bool counter_based;
};

namespace {

ze_result_t set_from_host(ze_event_handle_t handle, bool raised) {
  if (handle->event->counter_based)
    return misuse("the host signals or resets a counter-based event", ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  set_signal(*handle->event, raised);
  return ZE_RESULT_SUCCESS;
}

constexpr uint32_t COUNTER_IPC = 1 << 3, COUNTER_TIMESTAMPS = 1 << 4 | 1 << 5;

const ExtensionFunction CREATE_COUNTER_EVENT("zexCounterBasedEventCreate2");

} // namespace

extern "C" {

ze_result_t zexCounterBasedEventCreate2(ze_context_handle_t, ze_device_handle_t,
                                        const Answer<uint32_t> *flags, ze_event_handle_t *handle) {
  const bool shared = flags->value & COUNTER_IPC;
  if (shared && flags->value & COUNTER_TIMESTAMPS)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  const auto event = shared ? make_shared_event() : std::make_shared<Event>(true);
  if (!event)
    return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  *handle = new _ze_event_handle_t{event};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolCreate(ze_context_handle_t, const ze_event_pool_desc_t *desc, uint32_t,
                              ze_device_handle_t *, ze_event_pool_handle_t *pool) {
  if (desc->count == 0)
    return misuse("a pool of no events", ZE_RESULT_ERROR_INVALID_SIZE);
  const bool counter_based = find_extension(desc->pNext, STYPE_COUNTER_BASED_POOL);
  *pool = new _ze_event_pool_handle_t{desc->count, counter_based};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolDestroy(ze_event_pool_handle_t pool) { return destroy(pool); }

ze_result_t zeEventCreate(ze_event_pool_handle_t pool, const ze_event_desc_t *desc,
                          ze_event_handle_t *handle) {
  if (desc->index >= pool->size)
    return misuse("an event past the end of its pool", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  *handle = new _ze_event_handle_t{std::make_shared<Event>(pool->counter_based)};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventDestroy(ze_event_handle_t handle) { return destroy(handle); }

ze_result_t zeEventHostSignal(ze_event_handle_t handle) { return set_from_host(handle, true); }

ze_result_t zeEventHostReset(ze_event_handle_t handle) { return set_from_host(handle, false); }

ze_result_t zeEventHostSynchronize(ze_event_handle_t handle, uint64_t timeout) {
  return is_captured(*handle->event) ? CAPTURE_UNSUPPORTED : synchronize(*handle->event, timeout);
}

ze_result_t zeEventQueryStatus(ze_event_handle_t handle) { return synchronize(*handle->event, 0); }

ze_result_t zeEventQueryKernelTimestamp(ze_event_handle_t handle,
                                        ze_kernel_timestamp_result_t *times) {
  const auto stamps = read_stamps(*handle->event);
  if (!stamps)
    return ZE_RESULT_NOT_READY;
  times->global = times->context = {stamps->start, stamps->end};
  return ZE_RESULT_SUCCESS;
}

} // extern "C"
