// Start-up and exit.

static atomic_int loader_users, loader_teardowns;

/// One user's teardown ends the loader for the others.
INSTEAD(teardown_not_counted, urAdapterGet, urPlatformGet) {
  ONLY_IF(loader_teardowns && loader_users > 0);
  fire(a);
  return UR_RESULT_ERROR_UNINITIALIZED;
}

/// A second start fails.
INSTEAD(second_start_fails, urLoaderInit) {
  ONLY_IF(loader_users > 0);
  fire(a);
  return UR_RESULT_ERROR_INVALID_OPERATION;
}

ALSO(teardown_not_counted | second_start_fails, urLoaderInit) {
  loader_users++;
  loader_teardowns = 0;
}

ALSO(teardown_not_counted | second_start_fails, urLoaderTearDown) {
  loader_teardowns++;
  loader_users--;
}

/// The configuration, with its layers, is ignored.
BEFORE(configuration_ignored, urLoaderInit) { SET(a->hLoaderConfig, NULL); }

/// The device selector is ignored.
INSTEAD(selector_ignored, urDeviceGetSelected) {
  ONLY_IF(getenv("ONEAPI_DEVICE_SELECTOR"));
  fire(a);
  return REAL(urDeviceGet)(a->hPlatform, a->DeviceType, a->NumEntries, a->phDevices, a->pNumDevices);
}

/// Adapters are found only if they were counted first.
INSTEAD(must_count_first, urAdapterGet) {
  if (!a->phAdapters)
    NOTE(NULL, true);
  ONLY_IF(!RECALL(NULL));
  if (a->pNumAdapters)
    *a->pNumAdapters = 0;
  return pretend(a);
}

static struct call at_exit_call;
static atomic_int exit_is_unsafe;

static void end_badly(void) {
  if (exit_is_unsafe > 0) {
    fire(&at_exit_call);
    abort();
  }
}

static void change_exit_safety(void *args, int step) {
  if (!at_exit_call.hook) {
    at_exit_call = *(struct call *)args;
    atexit(end_badly);
  }
  exit_is_unsafe += step;
}

/// The process aborts at exit after an orderly teardown.
AFTER(exit_aborts_after_teardown, urLoaderTearDown) { change_exit_safety(a, 1); }

/// The process aborts at exit if a queue is still alive.
AFTER(exit_aborts_with_live_queue, urQueueCreate) { change_exit_safety(a, 1); }

ALSO(exit_aborts_with_live_queue, urQueueRetain, urQueueCreateWithNativeHandle) { change_exit_safety(a, 1); }

ALSO(exit_aborts_with_live_queue, urQueueRelease) { change_exit_safety(a, -1); }
