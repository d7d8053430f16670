// Counts the driver calls of one thread, and picks the one that the test chose.
// conformance/support/failing_driver.py is the other side of this file.
#include "failing.h"

#include <stdio.h>
#include <string.h>

enum { MOST_CALLS = 1 << 14 };
static _Thread_local int watched;
static const char *calls[MOST_CALLS];
static long count, failing;

// From now on this thread's calls are counted from 0, and that of this number fails.
EXPORT void urcts_watch(long number) {
  count = 0;
  failing = number;
  watched = 1;
}

// Returns how many calls were counted.
EXPORT long urcts_stop_watching(void) {
  watched = 0;
  return count;
}

EXPORT const char *urcts_name_of_call(long number) { return calls[number]; }

// A loop that polls counts as two calls, however long it takes.
static int keeps_polling(const char *function) {
  return count > 1 && calls[count - 1] == function && calls[count - 2] == function &&
         strstr(function, "QueryStatus");
}

int must_fail(const char *function) {
  if (!watched || count == MOST_CALLS || keeps_polling(function))
    return 0;
  calls[count] = function;
  if (count++ != failing)
    return 0;
  fprintf(stderr, "urcts-failing-driver: %s fails\n", function);
  return 1;
}
