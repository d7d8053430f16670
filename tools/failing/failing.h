// What the parts for both drivers share.
#pragma once

#define EXPORT __attribute__((visibility("default")))

// Counts a call that may run out of memory, and says whether it is this one's turn. The name must last.
int must_fail(const char *function);
