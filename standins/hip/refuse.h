#pragma once

#include <stdio.h>

/* hipErrorNotSupported, for files that cannot include HIP's header. */
enum { NOT_SUPPORTED = 801 };

/* Says what the stand-in lacks. The suite reads this line, and does not blame the adapter for it. */
static inline int refuse(const char *what) {
  fprintf(stderr, "urcts-stand-in: refused %s\n", what);
  return NOT_SUPPORTED;
}
