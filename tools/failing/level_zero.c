// Fails calls of the Level Zero stand-in, through its hook.
#include "failing.h"

#include <level_zero/ze_api.h>
#include <string.h>

void urctsStandInSetHook(ze_result_t (*hook)(const char *function));

// The spec lists both codes for each of its functions. The loader's own are not among them, nor Intel's,
// but for those that it has since taken over: graphs and counter-based events.
static int may_fail(const char *name) {
  if (!strncmp(name, "zex", 3))
    return strstr(name, "CounterBasedEventCreate") != NULL;
  return strncmp(name, "zel", 3) && strncmp(name, "zeLoader", 8) && strncmp(name, "zeIntel", 7);
}

static int takes_device_memory(const char *name) {
  return strstr(name, "MemAllocDevice") || strstr(name, "MemAllocShared") || strstr(name, "Resident") ||
         strstr(name, "PhysicalMemCreate") || strstr(name, "ImageCreate");
}

static ze_result_t hook(const char *name) {
  if (!may_fail(name) || !must_fail(name))
    return ZE_RESULT_SUCCESS;
  return takes_device_memory(name) ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY : ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
}

__attribute__((constructor)) static void install(void) { urctsStandInSetHook(hook); }
