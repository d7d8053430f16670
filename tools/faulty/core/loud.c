// Loud faults that fit any entry point: `kind[=VALUE][:urFunction[:N]]`.
#include "faulty.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>

static void announce(struct call *call, const char *what) {
  fire(call);
  fprintf(stderr, "faulty loader: %s in %s\n", what, entry_points[call->function].name);
}

static _Noreturn void touch_null(void) {
  *(volatile int *)NULL = 0;
  abort();
}

static _Noreturn void wait_for_ever(void) {
  for (;;)
    pause();
}

static ur_result_t segv(struct call *call) {
  announce(call, "segv");
  touch_null();
}

static ur_result_t abort_call(struct call *call) {
  announce(call, "abort");
  abort();
}

static ur_result_t exit0(struct call *call) {
  announce(call, "exit0");
  exit(0);
}

static ur_result_t hang(struct call *call) {
  announce(call, "hang");
  wait_for_ever();
}

static ur_result_t use_after_free(struct call *call) {
  announce(call, "use_after_free");
  volatile char *block = malloc(16);
  free((void *)block);
  (void)block[1];
  return forward(call);
}

static ur_result_t lose_memory(struct call *call) {
  announce(call, "lose_memory");
  for (int block = 0; block < 8; block++) // a stale register may still point to one
    *(volatile char *)malloc(100) = 0;
  return forward(call);
}

static ur_result_t lose_cycle(struct call *call) {
  announce(call, "lose_cycle");
  for (int pair = 0; pair < 8; pair++) {
    void *volatile *first = malloc(sizeof *first), *volatile *second = malloc(sizeof *second);
    *first = (void *)second;
    *second = (void *)first;
  }
  return forward(call);
}

static ur_result_t overflow(struct call *call) {
  announce(call, "overflow");
  volatile int most = INT_MAX;
  most += 1;
  return forward(call);
}

static ur_result_t result(struct call *call) {
  fire(call);
  return call->hook->value;
}

static atomic_int lasting_error;

static ur_result_t repeat_lasting_error(struct call *call) {
  return lasting_error ? (ur_result_t)lasting_error : forward(call);
}

static ur_result_t lost(struct call *call) {
  fire(call);
  return lasting_error = UR_RESULT_ERROR_DEVICE_LOST;
}

static ur_result_t sticky(struct call *call) {
  fire(call);
  return lasting_error = UR_RESULT_ERROR_UNKNOWN;
}

static struct call doomed;

static void crash_now(void) {
  fire(&doomed);
  fputs("faulty loader: crash at exit\n", stderr);
  touch_null();
}

static void hang_now(void) {
  fire(&doomed);
  fputs("faulty loader: hang at exit\n", stderr);
  wait_for_ever();
}

static ur_result_t doom(struct call *call, void (*ending)(void)) {
  if (!doomed.hook) {
    doomed = *call;
    atexit(ending);
  }
  return forward(call);
}

static ur_result_t crash_at_exit(struct call *call) { return doom(call, crash_now); }

static ur_result_t hang_at_exit(struct call *call) { return doom(call, hang_now); }

static _Thread_local bool has_started_the_loader;

static ur_result_t note_thread(struct call *call) {
  has_started_the_loader = true;
  return forward(call);
}

static ur_result_t one_thread(struct call *call) {
  if (has_started_the_loader)
    return forward(call);
  fire(call);
  return UR_RESULT_ERROR_UNINITIALIZED;
}

static ur_result_t one_life(struct call *call) {
  static bool is_first_life;
  char pid[16];
  snprintf(pid, sizeof pid, "%d", (int)getpid());
  // The environment outlasts the library.
  const char *earlier = getenv("URCTS_FAULT_LIVED_IN");
  if (!is_first_life && earlier && strcmp(earlier, pid) == 0)
    return fire(call), UR_RESULT_ERROR_UNINITIALIZED;
  is_first_life = true;
  setenv("URCTS_FAULT_LIVED_IN", pid, true);
  return forward(call);
}

static void *linger(void *unused) {
  for (;;)
    usleep(1000);
  return unused;
}

static ur_result_t stray_thread(struct call *call) {
  pthread_t thread;
  fire(call);
  pthread_create(&thread, NULL, linger, NULL);
  return forward(call);
}

static ur_result_t flaky(struct call *call) {
  const char *path = getenv("URCTS_FAULT_MARKER");
  if (!path)
    die("%s needs URCTS_FAULT_MARKER", call->hook->fault);
  int marker = open(path, O_WRONLY | O_CREAT | O_EXCL, 0644);
  if (marker < 0 && errno == EEXIST)
    return forward(call);
  if (marker < 0)
    die("cannot create URCTS_FAULT_MARKER (%s): %s", path, strerror(errno));
  close(marker);
  fire(call);
  return UR_RESULT_ERROR_UNKNOWN;
}

static atomic_bool was_called[ENTRY_POINT_COUNT];

static ur_result_t note_call(struct call *call) {
  was_called[call->function] = true;
  return forward(call);
}

static ur_result_t after(struct call *call) {
  if (!was_called[call->hook->value])
    return forward(call);
  fire(call);
  return UR_RESULT_ERROR_UNKNOWN;
}

static ur_result_t hide(struct call *call) {
  urDeviceGetInfo_args *a = (void *)call;
  size_t size = 0;
  ur_result_t outcome = forward(a);
  if (outcome || a->propName != call->hook->value || !a->pPropValue)
    return outcome;
  REAL(urDeviceGetInfo)(a->hDevice, a->propName, 0, NULL, &size);
  fire(a);
  memset(a->pPropValue, 0, size < a->propSize ? size : a->propSize);
  return outcome;
}

static ur_result_t find_nothing(struct call *call, uint32_t *count) {
  fire(call);
  if (count)
    *count = 0;
  return UR_RESULT_SUCCESS;
}

static ur_result_t no_devices(struct call *call) {
  // urDeviceGetSelected has the same parameters.
  return find_nothing(call, ((urDeviceGet_args *)call)->pNumDevices);
}

static ur_result_t no_adapters(struct call *call) {
  return find_nothing(call, ((urAdapterGet_args *)call)->pNumAdapters);
}

static const struct loud_fault {
  const char *kind;
  handler run;
  const char *default_function;
} loud_faults[] = {
    {"segv", segv},
    {"abort", abort_call},
    {"exit0", exit0},
    {"hang", hang},
    {"use_after_free", use_after_free},
    {"lose_memory", lose_memory},
    {"lose_cycle", lose_cycle},
    {"overflow", overflow},
    {"result", result},
    {"lost", lost},
    {"sticky", sticky},
    {"flaky", flaky},
    {"one_thread", one_thread},
    {"one_life", one_life},
    {"stray_thread", stray_thread},
    {"after", after},
    {"crash_at_exit", crash_at_exit, "urLoaderInit"},
    {"hang_at_exit", hang_at_exit, "urLoaderInit"},
    {"hide", hide, "urDeviceGetInfo"},
    {"no_devices", no_devices, "urDeviceGet"},
    {"no_adapters", no_adapters, "urAdapterGet"},
    {NULL},
};

static int function_named(const char *name, const char *fault) {
  for (int function = 0; name && function < ENTRY_POINT_COUNT; function++)
    if (strcmp(entry_points[function].name, name) == 0)
      return function;
  die("URCTS_FAULT names an unknown entry point, or none: %s", fault);
}

static long value_named(const struct named_value *table, const char *name, const char *fault) {
  for (; name && table->name; table++)
    if (strcmp(table->name, name) == 0)
      return table->value;
  die("URCTS_FAULT names an unknown value, or none: %s", fault);
}

static long call_number(const char *text, const char *fault) {
  char *end;
  long number = strtol(text, &end, 10);
  if (*end || number < 1)
    die("URCTS_FAULT has a call number that is not 1 or more: %s", fault);
  return number;
}

bool add_loud_fault(struct hook hook) {
  char copy[strlen(hook.fault) + 1], *rest = strcpy(copy, hook.fault);
  char *value = strsep(&rest, ":");
  const char *kind = strsep(&value, "=");
  const char *name = strsep(&rest, ":");

  const struct loud_fault *loud = loud_faults;
  while (loud->kind && strcmp(loud->kind, kind) != 0)
    loud++;
  if (!loud->kind)
    return false;

  int function = function_named(name ? name : loud->default_function, hook.fault);
  bool has_one_function = loud->run == hide || loud->run == no_devices || loud->run == no_adapters;
  if (has_one_function && function != function_named(loud->default_function, hook.fault))
    return false;
  hook.run = loud->run;
  hook.first_call = rest ? call_number(rest, hook.fault) : 1;

  if (hook.run == result)
    hook.value = value_named(result_codes, value, hook.fault);
  else if (hook.run == hide)
    hook.value = value_named(device_queries, value, hook.fault);
  else if (hook.run == after)
    hook.value = function_named(value, hook.fault);
  else if (value)
    return false;

  add_hook(function, hook);
  if (hook.run == no_devices)
    add_hook(ID_urDeviceGetSelected, hook);
  if (hook.run == one_thread)
    add_hook(ID_urLoaderInit, (struct hook){.run = note_thread});
  if (hook.run == after)
    add_hook(hook.value, (struct hook){.run = note_call});
  if (hook.run == lost || hook.run == sticky)
    for (int other = 0; other < ENTRY_POINT_COUNT; other++)
      add_hook(other, (struct hook){.run = repeat_lasting_error});
  return true;
}
