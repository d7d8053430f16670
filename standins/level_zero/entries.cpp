// The checks that every call passes, and the hook through which a test makes one fail.
#include "entries.hpp"
#include "models.hpp"

#include <string_view>

using namespace standin;

namespace entries {

using Hook = ze_result_t(const char *function);
std::atomic<Hook *> hook;

// The first argument is what the call is about. Later ones may name no event, no fence and, for memory
// that the host may own, no device.
bool may_be_null(std::string_view function, std::string_view handle) {
  if (handle == "device")
    return function == "zeMemAllocShared" || function == "zePhysicalMemCreate" ||
           function == "zeMemOpenIpcHandle";
  return handle == "event" || handle == "fence";
}

ze_result_t check(const char *function, const Passed &argument, const void *handle, bool optional) {
  if (handle ? !argument.is_dead(handle) : optional)
    return ZE_RESULT_SUCCESS;
  std::string name = argument.handle;
  std::replace(name.begin(), name.end(), '_', ' ');
  const std::string what = function + (" with a " + ((handle ? "destroyed " : "null ") + name));
  return misuse(what.c_str(), ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
}

} // namespace entries

ze_result_t standin::admit(const char *function, std::initializer_list<Passed> arguments) {
  if (!model().offers(function)) // The loader's answer when a driver leaves a place of its tables empty.
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  const Passed *before = nullptr;
  for (const Passed &argument : arguments) {
    const auto *address = reinterpret_cast<const void *const *>(argument.value);
    ze_result_t error = ZE_RESULT_SUCCESS;
    if (argument.handle && !argument.is_array) {
      const bool optional = before && entries::may_be_null(function, argument.handle);
      error = entries::check(function, argument, address, optional);
    } else if (argument.handle && address && before && before->is_count) { // Outputs follow no count.
      for (uintptr_t index = 0; index < before->value && !error; ++index)
        error = entries::check(function, argument, address[index], false);
    }
    if (error)
      return error;
    before = &argument;
  }
  entries::Hook *const hook = entries::hook;
  return hook ? hook(function) : ZE_RESULT_SUCCESS;
}

// The hook is asked before every call, on the caller's thread. Any result but success is returned in
// place of the call, which then does nothing. Null takes the hook away.
extern "C" void urctsStandInSetHook(entries::Hook *hook) { entries::hook = hook; }
