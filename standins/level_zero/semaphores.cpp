// Semaphores that another API exported. vulkan.cpp is that API.
#include "semaphores.hpp"
#include "features.hpp"
#include "lists.hpp"

using namespace standin;

struct _ze_external_semaphore_ext_handle_t {
  std::shared_ptr<Semaphore> semaphore;
  bool is_timeline;
};

namespace semaphores {

const Extension EXTENSION("ZE_extension_external_semaphores");

constexpr uint32_t STYPE_DESCRIPTOR = 0x20024;
constexpr uint32_t OPAQUE_FD = 1 << 0, TIMELINE_FD = 1 << 7;

struct Reached : Signal {
  Reached(std::shared_ptr<Semaphore> semaphore, uint64_t value) : semaphore(semaphore), value(value) {}
  bool is_raised() const override { return *semaphore->state >= value; }

  const std::shared_ptr<Semaphore> semaphore;
  const uint64_t value;
};

using Handle = _ze_external_semaphore_ext_handle_t *;
using Value = Answer<uint64_t>;

// As in Intel's driver, the value of a binary semaphore plays no part, and a wait leaves it signalled.
uint64_t value_for(Handle handle, const Value &given) { return handle->is_timeline ? given.value : 1; }

bool takes_them(ze_command_list_handle_t list) {
  return list->immediate || model().offers("semaphores in regular lists");
}

} // namespace semaphores

extern "C" {

// The descriptor is closed, whatever the result.
ze_result_t zeDeviceImportExternalSemaphoreExt(ze_device_handle_t, const Answer<uint32_t> *type,
                                               semaphores::Handle *handle) {
  if (!type->pNext)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  const auto *file = find_extension<Answer<int>>(type->pNext, semaphores::STYPE_DESCRIPTOR);
  if (!file || (type->value != semaphores::OPAQUE_FD && type->value != semaphores::TIMELINE_FD))
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  const auto semaphore = file->value > 0 ? Semaphore::open(file->value) : nullptr;
  if (!semaphore)
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  *handle = new _ze_external_semaphore_ext_handle_t{semaphore, type->value == semaphores::TIMELINE_FD};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceReleaseExternalSemaphoreExt(semaphores::Handle handle) { return destroy(handle); }

ze_result_t zeCommandListAppendWaitExternalSemaphoreExt(ze_command_list_handle_t list, uint32_t count,
                                                        semaphores::Handle *handles,
                                                        const semaphores::Value *values,
                                                        ze_event_handle_t signal, uint32_t wait_count,
                                                        ze_event_handle_t *waits) {
  if (!semaphores::takes_them(list))
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  Command command{BEFORE_LATER};
  for (uint32_t index = 0; index < count; ++index) {
    const uint64_t value = semaphores::value_for(handles[index], values[index]);
    command.waits.push_back(std::make_shared<Event>());
    command.waits.back()->signal = std::make_shared<semaphores::Reached>(handles[index]->semaphore, value);
  }
  return append(list, command, {signal, wait_count, waits});
}

ze_result_t zeCommandListAppendSignalExternalSemaphoreExt(ze_command_list_handle_t list, uint32_t count,
                                                          semaphores::Handle *handles,
                                                          const semaphores::Value *values,
                                                          ze_event_handle_t signal, uint32_t wait_count,
                                                          ze_event_handle_t *waits) {
  if (!semaphores::takes_them(list))
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  std::vector<std::pair<std::shared_ptr<Semaphore>, uint64_t>> changes;
  for (uint32_t index = 0; index < count; ++index)
    changes.emplace_back(handles[index]->semaphore, semaphores::value_for(handles[index], values[index]));
  return append(list, AFTER_EARLIER, {signal, wait_count, waits}, [changes] {
    for (const auto &[semaphore, value] : changes)
      *semaphore->state = value;
  });
}

} // extern "C"
