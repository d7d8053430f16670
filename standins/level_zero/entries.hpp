// What stands in front of every function of the driver. build.py exports Entry::call under the name of
// each `ze_result_t zeName(...)` that a source defines at global scope, so no source checks its own
// handles, and the sources' calls to each other are not checked.
#pragma once

#include "common.hpp"

#include <type_traits>

namespace standin {

// build.py names each `struct _ze_NAME_handle_t` that a source defines.
template <class Type> constexpr const char *HANDLE_NAME = nullptr;

// One argument of a call, as far as the checks care.
struct Passed {
  uintptr_t value = 0;
  bool is_count = false;
  const char *handle = nullptr; // What it is a handle of, or an array of handles of.
  bool is_array = false;
  bool (*is_dead)(const void *) = nullptr;
};

template <class Type> Passed passed(Type value) {
  using Item = std::remove_cv_t<std::remove_pointer_t<Type>>;
  if constexpr (HANDLE_NAME<Type> != nullptr)
    return {reinterpret_cast<uintptr_t>(value), false, HANDLE_NAME<Type>, false, Graves<Item>::hold};
  else if constexpr (HANDLE_NAME<Item> != nullptr)
    return {reinterpret_cast<uintptr_t>(value), false, HANDLE_NAME<Item>, true,
            Graves<std::remove_pointer_t<Item>>::hold};
  else if constexpr (std::is_same_v<Type, uint32_t>)
    return {value, true};
  else
    return {};
}

// Success if the call may go ahead.
ze_result_t admit(const char *function, std::initializer_list<Passed> arguments);

template <auto Function, const char *Name> struct Entry;
template <class... Types, ze_result_t (*Function)(Types...), const char *Name>
struct Entry<Function, Name> {
  static ze_result_t call(Types... arguments) {
    const ze_result_t error = admit(Name, {passed(arguments)...});
    return error ? error : Function(arguments...);
  }
};

// A source spells out the types that older headers lack, so it agrees with a header in their sizes.
template <class... Ours, class... Theirs>
constexpr bool agrees(ze_result_t (*)(Ours...), ze_result_t (*)(Theirs...)) {
  return ((sizeof(Ours) == sizeof(Theirs)) && ...);
}

} // namespace standin
