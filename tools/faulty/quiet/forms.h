// The C that surrounds each form of block. In a block, `a` points to the call's arguments.
#pragma once

#include "faulty.h"

#include <alloca.h>

/// Leaves the block unless the condition holds.
#define ONLY_IF(condition)                                                                                   \
  if (!(condition))                                                                                          \
  goto done

/// Assigns. The fault counts as fired only if the value was different.
#define SET(place, new_value)                                                                                \
  do {                                                                                                       \
    __typeof__(place) set_value = (new_value);                                                               \
    changed |= (place) != set_value;                                                                         \
    (place) = set_value;                                                                                     \
  } while (0)

#define SWAP(one, other)                                                                                     \
  do {                                                                                                       \
    __typeof__(one) swap_value = (one);                                                                      \
    SET(one, other);                                                                                         \
    (other) = swap_value;                                                                                    \
  } while (0)

/// Points an argument at a writable copy of its array, and gives that copy.
#define EDIT(pointer, count)                                                                                 \
  ((void *)((pointer) =                                                                                      \
                memcpy(alloca((count) * sizeof *(pointer) + 1), pointer, (count) * sizeof *(pointer))))

// If the runtime refuses the changed arguments, the call is made again as it was asked, so it stays quiet.
#define BEGIN_BEFORE(type)                                                                                   \
  __typeof__(*a) asked = *a;                                                                                 \
  bool changed = false;
#define END_BEFORE                                                                                           \
  done:                                                                                                      \
  if (changed && forward(a) == UR_RESULT_SUCCESS)                                                            \
    return pretend(a);                                                                                       \
  *a = asked;                                                                                                \
  return forward(a);

#define BEGIN_AFTER(type)                                                                                    \
  bool changed = false;                                                                                      \
  ur_result_t result = forward(a);                                                                           \
  ONLY_IF(result == UR_RESULT_SUCCESS);
#define END_AFTER                                                                                            \
  done:                                                                                                      \
  if (changed)                                                                                               \
    fire(a);                                                                                                 \
  return result;

#define BEGIN_ON_ERROR(type)                                                                                 \
  bool changed = false;                                                                                      \
  ur_result_t result = forward(a);                                                                           \
  ONLY_IF(result != UR_RESULT_SUCCESS);
#define END_ON_ERROR END_AFTER

#define BEGIN_ANSWER(type)                                                                                   \
  if (!a->pPropValue)                                                                                        \
    return forward(a);                                                                                       \
  size_t size = 0;                                                                                           \
  if (!a->pPropSizeRet)                                                                                      \
    a->pPropSizeRet = &size;                                                                                 \
  ur_result_t result = forward(a);                                                                           \
  size = *a->pPropSizeRet;                                                                                   \
  if (result || size < sizeof(type) || size > a->propSize)                                                   \
    return result;                                                                                           \
  type *value = a->pPropValue;                                                                               \
  size_t count = size / sizeof(type);                                                                        \
  void *truth = memcpy(alloca(size), value, size);
#define END_ANSWER                                                                                           \
  done:                                                                                                      \
  if (memcmp(truth, value, size))                                                                            \
    fire(a);                                                                                                 \
  return result;

#define BEGIN_INSTEAD(type)
#define END_INSTEAD                                                                                          \
  done:                                                                                                      \
  return forward(a);

#define BEGIN_ALSO BEGIN_INSTEAD
#define END_ALSO END_INSTEAD

/// Fires, and claims success.
static ur_result_t pretend(void *args) {
  fire(args);
  return UR_RESULT_SUCCESS;
}
