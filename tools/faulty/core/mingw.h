// The few POSIX functions that the dispatcher and the loud faults use, for MinGW.
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#define dlopen(path, flags) LoadLibraryExA(path, NULL, LOAD_WITH_ALTERED_SEARCH_PATH)
#define dlsym(library, name) (void *)GetProcAddress(library, name)
#define dlerror() "the real loader cannot be loaded"
#define pause() Sleep(INFINITE)
#define usleep(microseconds) Sleep((microseconds) / 1000)
#define setenv(name, value, replace) _putenv_s(name, value)
#define pthread_t HANDLE
#define pthread_create(thread, options, start, argument) \
  (*(thread) = CreateThread(NULL, 0, (LPTHREAD_START_ROUTINE)(start), argument, 0, NULL))

static inline char *strsep(char **rest, const char *separators) {
  char *start = *rest, *end = start ? strpbrk(start, separators) : NULL;
  if (end)
    *end++ = 0;
  *rest = end;
  return start;
}
