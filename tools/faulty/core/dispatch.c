// Opens the real loader, reads URCTS_FAULT and runs each call through its hooks.
#include "faulty.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>

static void *symbols[ENTRY_POINT_COUNT];
static struct hook *hooks[ENTRY_POINT_COUNT];

void die(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("faulty loader: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  abort();
}

void *real_symbol(int function) {
  if (!symbols[function])
    die("%s does not export %s", real_loader_path, entry_points[function].name);
  return symbols[function];
}

static ur_result_t run_from(struct hook *hook, struct call *call) {
  while (hook && ++hook->calls < hook->first_call)
    hook = hook->next;
  struct hook *caller = call->hook;
  call->hook = hook;
  ur_result_t result = hook ? hook->run(call) : entry_points[call->function].invoke(call);
  call->hook = caller;
  return result;
}

ur_result_t dispatch(struct call *call) { return run_from(hooks[call->function], call); }

ur_result_t forward(void *args) {
  struct call *call = args;
  return run_from(call->hook->next, call);
}

void fire(void *args) {
  struct hook *hook = ((struct call *)args)->hook;
  if (atomic_exchange(hook->logged, true))
    return;
  const char *path = getenv("URCTS_FAULT_LOG");
  if (!path || !*path)
    return;
  FILE *log = fopen(path, "ab");
  if (!log)
    die("cannot write URCTS_FAULT_LOG (%s): %s", path, strerror(errno));
  fprintf(log, "%s\n", hook->fault);
  fclose(log);
}

void add_hook(int function, struct hook hook) {
  struct hook **last = &hooks[function];
  while (*last)
    last = &(*last)->next;
  *last = memcpy(malloc(sizeof hook), &hook, sizeof hook);
}

static bool add_quiet_fault(struct hook hook) {
  bool found = false;
  for (const struct quiet_hook *quiet = quiet_hooks; quiet->fault; quiet++) {
    if (strcmp(quiet->fault, hook.fault) == 0) {
      hook.run = quiet->run;
      add_hook(quiet->function, hook);
      found = true;
    }
  }
  return found;
}

__attribute__((constructor)) static void start(void) {
  const char *wanted = getenv("URCTS_FAULT");
  char *rest = strdup(wanted ? wanted : "");
  for (char *name; (name = strsep(&rest, ","));) {
    struct hook hook = {.fault = name, .logged = calloc(1, sizeof(atomic_bool))};
    if (*name && !add_quiet_fault(hook) && !add_loud_fault(hook))
      die("URCTS_FAULT names an unknown fault: %s", name);
  }

  void *loader = dlopen(real_loader_path, RTLD_NOW | RTLD_LOCAL);
  if (!loader)
    die("%s", dlerror());
  for (int function = 0; function < ENTRY_POINT_COUNT; function++)
    symbols[function] = dlsym(loader, entry_points[function].name);
}
