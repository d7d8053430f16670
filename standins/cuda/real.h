#pragma once

#include <dlfcn.h>

#define NAME_OF(function) #function

/* The real library's function. The header's macros give a name its version first. */
#define REAL(function)                                                                             \
  ({                                                                                               \
    static void *address;                                                                          \
    if (!address)                                                                                  \
      address = dlsym(dlopen(REAL_LIBRARY, RTLD_LAZY), NAME_OF(function));                         \
    (__typeof__(&function))address;                                                                \
  })
