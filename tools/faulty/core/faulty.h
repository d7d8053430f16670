// What every fault may use. A call runs through the hooks of its entry point, then into the real loader.
#pragma once

#define _GNU_SOURCE
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef _WIN32
#include "mingw.h"
#define EXPORTED __declspec(dllexport)
#else
#include <dlfcn.h>
#include <pthread.h>
#define EXPORTED __attribute__((visibility("default")))
#endif

#include "ur_api.h"

struct call;
typedef ur_result_t (*handler)(struct call *);

/// One fault, switched on for one entry point.
struct hook {
  const char *fault; // As URCTS_FAULT spells it.
  handler run;
  long value;      // The code or query after `=`.
  long first_call; // Earlier calls are left alone.
  atomic_long calls;
  atomic_bool *logged; // Shared by the hooks of one fault.
  struct hook *next;
};

/// The first member of every `urFunction_args`.
struct call {
  int function;
  struct hook *hook;
};

struct entry_point {
  const char *name;
  handler invoke;
};

struct named_value {
  const char *name;
  long value;
};

struct quiet_hook {
  const char *fault;
  int function;
  handler run;
};

#include "entry_points.h"

// Generated. Each table ends with a null name.
extern const char real_loader_path[];
extern const struct entry_point entry_points[];
extern const struct named_value result_codes[], device_queries[];
extern const struct quiet_hook quiet_hooks[];

/// Calls the real loader, past every fault.
#define REAL(function) ((__typeof__(&function))real_symbol(ID_##function))
void *real_symbol(int function);

ur_result_t dispatch(struct call *call);
/// Passes the arguments, as they are now, to the next hook or the real loader. May be called again.
ur_result_t forward(void *args);
/// Notes in URCTS_FAULT_LOG that the running hook has really changed something.
void fire(void *args);

void add_hook(int function, struct hook hook);
/// Switches on the loud fault that `hook.fault` names. False if it names none.
bool add_loud_fault(struct hook hook);
_Noreturn void die(const char *format, ...);
