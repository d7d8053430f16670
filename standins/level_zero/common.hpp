// What every part of the stand-in shares: refusal, handles and Level Zero's query conventions.
#pragma once

#include <level_zero/ze_api.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>

namespace standin {

// Values from releases of Level Zero that are newer than Debian 12's headers.
constexpr uint32_t QUEUE_FLAG_IN_ORDER = 1 << 1;
constexpr uint32_t LIST_FLAG_IN_ORDER = 1 << 3;
constexpr uint32_t STYPE_COUNTER_BASED_POOL = 0x20014;
constexpr uint32_t STYPE_MUTABLE_LIST_PROPERTIES = 0x20015;
constexpr uint32_t STYPE_MUTABLE_ARGUMENT = 0x20019;
constexpr uint32_t STYPE_MUTABLE_GROUP_COUNT = 0x2001a;
constexpr uint32_t STYPE_MUTABLE_GROUP_SIZE = 0x2001b;
constexpr uint32_t STYPE_MUTABLE_OFFSET = 0x2001c;
constexpr uint32_t STYPE_COOPERATIVE_LAUNCH = 0x20036;

// Limits that the devices advertise and that other parts enforce.
constexpr uint64_t MEMORY_SIZE = 4ull << 30;
constexpr uint64_t MAX_ALLOCATION = 1ull << 30;
constexpr uint32_t MAX_GROUP_SIZE = 1024;
constexpr uint32_t MAX_ARGUMENTS_SIZE = 2048;
constexpr uint32_t MAX_LOCAL_MEMORY = 64 << 10;

// For a feature that the stand-in lacks. The suite reads this line, and does not blame the adapter for
// the call that is refused.
inline ze_result_t refuse(const char *what) {
  std::fprintf(stderr, "urcts-stand-in: refused %s\n", what);
  return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

// For a call that no correct adapter makes. The suite reads this line, and fails the case.
inline ze_result_t misuse(const char *what, ze_result_t result) {
  std::fprintf(stderr, "urcts-stand-in: misuse: %s\n", what);
  return result;
}

// The structure of the given type in a pNext chain, or null.
template <class Structure = ze_base_desc_t>
Structure *find_extension(const void *chain, uint32_t stype) {
  auto *link = static_cast<const ze_base_desc_t *>(chain);
  while (link && static_cast<uint32_t>(link->stype) != stype)
    link = static_cast<const ze_base_desc_t *>(link->pNext);
  return reinterpret_cast<Structure *>(const_cast<ze_base_desc_t *>(link));
}

// A structure of a newer header whose first member is all that matters.
template <class Value> struct Answer : ze_base_properties_t {
  Value value;
};

// Zeroes a properties structure, but for the type and chain that the caller set.
template <class Properties> Properties &cleared(Properties &properties) {
  Properties empty{};
  empty.stype = properties.stype;
  empty.pNext = properties.pNext;
  return properties = empty;
}

// The two-call convention: a count of zero asks how many there are, any other asks for that many.
template <class Item, class Fill>
ze_result_t enumerate(uint32_t available, uint32_t *count, Item *items, Fill fill) {
  const uint32_t wanted = std::min(*count, available);
  for (uint32_t index = 0; items && index < wanted; ++index)
    fill(items[index], index);
  *count = *count ? wanted : available;
  return ZE_RESULT_SUCCESS;
}

// The same convention for text. Sizes include the terminator.
template <class Size> ze_result_t give_text(const std::string &text, Size *size, char *out) {
  if (out && *size)
    std::snprintf(out, *size, "%s", text.c_str());
  if (!out || !*size || *size > text.size())
    *size = text.size() + 1;
  return ZE_RESULT_SUCCESS;
}

// The memory of destroyed objects is kept from reuse for a while, so that their handles are known to be
// dead. Each new one takes the place of an older one, and the places start full: a process holds the
// same number of bytes however many objects it has destroyed, which the tests of leaks rely on.
template <class Object> class Graves {
  static constexpr size_t COUNT = 1021;
  static inline std::atomic<void *> places[COUNT];
  static auto &place_of(const void *object) { return places[reinterpret_cast<uintptr_t>(object) % COUNT]; }

public:
  static bool hold(const void *object) { return place_of(object) == object; }

  static void bury(Object *object) {
    [[maybe_unused]] static const bool full = [] {
      for (auto &place : places)
        place = operator new(sizeof(Object));
      return true;
    }();
    object->~Object();
    operator delete(place_of(object).exchange(object));
  }
};

// Ends an object that was made with `new`. Any later call with its handle is reported.
template <class Object> ze_result_t destroy(Object *handle) {
  Graves<Object>::bury(handle);
  return ZE_RESULT_SUCCESS;
}

} // namespace standin
