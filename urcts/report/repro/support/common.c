// The functions that reproducers share. A line `//: NAME NEEDS...` starts a part, and a program gets
// only the parts that it uses. A part that a backend's file has takes the place of the one here.

//: before_leaving

//: base before_leaving
enum { FIXED = 0, BUG = 1, INCONCLUSIVE = 125 };

static _Noreturn void leave(int status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs(status == FIXED ? "FIXED: " : status == BUG ? "BUG: " : "INCONCLUSIVE: ", stdout);
  vprintf(format, arguments);
  va_end(arguments);
  puts("");
  $BEFORE_LEAVING
#ifdef _WIN32
  TerminateProcess(GetCurrentProcess(), status); // _exit would still run the destructors of DLLs
#endif
  _Exit(status);
}

// A call of the set-up.
#define CHECK(call)                                                                     \
  do {                                                                                  \
    ur_result_t code = (call);                                                          \
    if (code != UR_RESULT_SUCCESS)                                                      \
      leave(INCONCLUSIVE, "line %d: %s returned %s", __LINE__, #call, name_of(code));   \
  } while (0)

// What it means if the process crashes, hangs or is made to exit now.
static volatile sig_atomic_t death = INCONCLUSIVE;
static bool returns_from_main;

#ifdef _WIN32
static void on_abort(int number) { leave(death, "the process crashed: signal %d, abort()", number); }

static LONG WINAPI on_crash(EXCEPTION_POINTERS *crash) {
  leave(death, "the process crashed: exception 0x%08lX", crash->ExceptionRecord->ExceptionCode);
}

// A driver may have set a filter of its own. At the exit, Windows may swallow a crash in a DLL.
static LONG WINAPI on_exception(EXCEPTION_POINTERS *crash) {
  SetUnhandledExceptionFilter(on_crash);
  bool is_fault = crash->ExceptionRecord->ExceptionCode >> 28 == 0xC;
  return returns_from_main && is_fault ? on_crash(crash) : EXCEPTION_CONTINUE_SEARCH;
}

static void WINAPI on_alarm(void *unused, BOOLEAN fired) {
  (void)unused, (void)fired;
  leave(death, "the process hangs");
}

static void alarm(unsigned seconds) {
  static HANDLE timer;
  if (timer)
    DeleteTimerQueueTimer(NULL, timer, NULL);
  CreateTimerQueueTimer(&timer, NULL, on_alarm, NULL, 1000 * seconds, 0, 0);
}

static void catch_crashes(void) {
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  AddVectoredExceptionHandler(false, on_exception);
  signal(SIGABRT, on_abort);
}
#else
static void on_signal(int number) {
  if (number == SIGALRM)
    leave(death, "the process hangs");
  leave(death, "the process crashed: %s", strsignal(number));
}

static void catch_crashes(void) {
  const int fatal[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP, SIGALRM};
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
    signal(fatal[i], on_signal);
}
#endif

static void on_early_exit(void) {
  if (!returns_from_main)
    leave(death, "a library called exit()");
}

static void watch_the_process(void) {
  catch_crashes();
  setvbuf(stdout, NULL, _IONBF, 0);
  atexit(on_early_exit);
  alarm(120);
}

//: patience
// The seconds after which a call counts as hung.
#ifndef PATIENCE
#define PATIENCE 20
#endif

//: poison
// Memory that nothing has written yet holds POISON, and so do the GUARD bytes beside it.
enum { POISON = 0xA5, GUARD = 64 };

//: is_poison poison
static bool is_poison(const void *memory, size_t size) {
  for (size_t i = 0; i < size; i++)
    if (((const uint8_t *)memory)[i] != POISON)
      return false;
  return true;
}

//: host_memory poison
static uint8_t *host_memory(size_t size, size_t alignment) {
  size_t whole = size + 2 * GUARD + alignment;
  uint8_t *block = malloc(whole);
  if (!block)
    leave(INCONCLUSIVE, "no memory for %llu bytes", (unsigned long long)size);
  memset(block, POISON, whole);
  return block + GUARD + (alignment - (uintptr_t)(block + GUARD) % alignment) % alignment;
}

//: fill_pattern_from
// Bytes with no short period, so that a shifted or repeated copy differs from them.
static void fill_pattern_from(void *memory, size_t size, uint32_t seed, size_t first) {
  uint8_t *next = memory;
  for (size_t i = first; i < first + size; i++)
    *next++ = (uint32_t)((i + 1) * 2654435761u + (i / 251 + 1) * seed * 40503u * 65599u) >> 24;
}

//: fill_pattern fill_pattern_from
static void fill_pattern(void *memory, size_t size, uint32_t seed) { fill_pattern_from(memory, size, seed, 0); }

//: differ
// Prints the first difference.
static bool differ(const void *observed, const void *expected, size_t size) {
  const uint8_t *got = observed, *wanted = expected;
  for (size_t i = 0; i < size; i++)
    if (got[i] != wanted[i]) {
      unsigned long long at = i, all = size; // MinGW's printf is not sure to know %zu
      printf("byte %llu of %llu is 0x%02X, expected 0x%02X\n", at, all, got[i], wanted[i]);
      return true;
    }
  return false;
}

//: sleep_for
static void sleep_for(double seconds) {
#ifdef _WIN32
  Sleep((DWORD)(seconds * 1000));
#else
  struct timespec left = {(time_t)seconds, (long)((seconds - (time_t)seconds) * 1e9)};
  while (nanosleep(&left, &left))
    continue;
#endif
}

//: poll_event sleep_for
static void poll_until_complete(ur_event_handle_t event) {
  for (;; sleep_for(0.001)) {
    ur_event_status_t status;
    CHECK(urEventGetInfo(event, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    if (status == UR_EVENT_STATUS_COMPLETE)
      return;
  }
}

//: poll_queue sleep_for
static void poll_until_empty(ur_queue_handle_t queue) {
  for (;; sleep_for(0.001)) {
    ur_bool_t empty;
    CHECK(urQueueGetInfo(queue, UR_QUEUE_INFO_EMPTY, sizeof empty, &empty, NULL));
    if (empty)
      return;
  }
}

//: note_call
// The user data of each callback so far.
static void *_Atomic calls[1024];
static _Atomic size_t call_count;

static void note_call(void *pUserData) { calls[call_count++ % 1024] = pUserData; }

//: called_with note_call sleep_for
static bool is_called_with(void *pUserData) {
  for (int tries = 0; tries < 300; tries++, sleep_for(0.01))
    for (size_t i = 0; i < call_count && i < 1024; i++)
      if (calls[i] == pUserData)
        return true;
  return false;
}

//: heap_bytes
#include <malloc.h>

static double heap_bytes(void) {
#ifdef _WIN32
  double bytes = 0;
  PROCESS_HEAP_ENTRY entry = {0};
  HeapLock(GetProcessHeap());
  while (HeapWalk(GetProcessHeap(), &entry))
    bytes += entry.wFlags & PROCESS_HEAP_ENTRY_BUSY ? entry.cbData + entry.cbOverhead : 0;
  HeapUnlock(GetProcessHeap());
  return bytes;
#else
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
#endif
}

//: mapped_bytes
static double mapped_bytes(void) {
#ifdef _WIN32
  double bytes = 0;
  MEMORY_BASIC_INFORMATION region;
  for (char *at = NULL; VirtualQuery(at, &region, sizeof region); at += region.RegionSize)
    bytes += region.State == MEM_FREE ? 0 : region.RegionSize;
  return bytes;
#else
  double pages;
  FILE *file = fopen("/proc/self/statm", "r");
  if (!file || fscanf(file, "%lf", &pages) != 1)
    leave(INCONCLUSIVE, "cannot read /proc/self/statm");
  fclose(file);
  return pages * sysconf(_SC_PAGESIZE);
#endif
}

//: entries_in
#ifndef _WIN32
#include <dirent.h>

static double entries_in(const char *path) {
  DIR *folder = opendir(path);
  if (!folder)
    leave(INCONCLUSIVE, "cannot list %s", path);
  int count = 0;
  while (readdir(folder))
    count++;
  closedir(folder);
  return count;
}
#endif

//: open_files entries_in
static double open_files(void) {
#ifdef _WIN32
  DWORD flags, count = 0;
  for (uintptr_t handle = 4, unused = 0; unused < 256; handle += 4)
    unused = GetHandleInformation((HANDLE)handle, &flags) ? (count++, 0) : unused + 1;
  return count;
#else
  return entries_in("/proc/self/fd");
#endif
}

//: threads entries_in
#ifdef _WIN32
#include <tlhelp32.h>
#endif

static double count_threads(void) {
#ifdef _WIN32
  int count = 0;
  THREADENTRY32 thread = {.dwSize = sizeof thread};
  HANDLE all = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
  for (BOOL found = Thread32First(all, &thread); found; found = Thread32Next(all, &thread))
    count += thread.th32OwnerProcessID == GetCurrentProcessId();
  CloseHandle(all);
  return count;
#else
  return entries_in("/proc/self/task");
#endif
}

//: device_bytes
static double device_bytes(ur_device_handle_t device) {
  uint64_t free_bytes;
  CHECK(urDeviceGetInfo(device, UR_DEVICE_INFO_GLOBAL_MEM_FREE, sizeof free_bytes, &free_bytes, NULL));
  return -(double)free_bytes;
}

//: find_device
static ur_adapter_handle_t adapter;
static ur_platform_handle_t platform;
static ur_device_handle_t device;

static void find_device(uint32_t backend, uint32_t platform_index, uint32_t device_index) {
  ur_adapter_handle_t adapters[16];
  ur_platform_handle_t platforms[64];
  ur_device_handle_t devices[64];
  uint32_t count = 0;

  CHECK(urAdapterGet(0, NULL, &count));
  if (count && count <= 16)
    CHECK(urAdapterGet(count, adapters, NULL));
  for (uint32_t i = 0; count <= 16 && i < count && !adapter; i++) {
    uint32_t found;
    CHECK(urAdapterGetInfo(adapters[i], UR_ADAPTER_INFO_BACKEND, sizeof found, &found, NULL));
    adapter = found == backend ? adapters[i] : NULL;
  }
  if (!adapter)
    leave(INCONCLUSIVE, "the loader finds no adapter for this backend");

  CHECK(urPlatformGet($ADAPTERS, 0, NULL, &count));
  if (platform_index >= count || count > 64)
    leave(INCONCLUSIVE, "the adapter has %u platforms", count);
  CHECK(urPlatformGet($ADAPTERS, count, platforms, NULL));
  platform = platforms[platform_index];

  CHECK(urDeviceGet(platform, UR_DEVICE_TYPE_ALL, 0, NULL, &count));
  if (device_index >= count || count > 64)
    leave(INCONCLUSIVE, "the platform has %u devices", count);
  CHECK(urDeviceGet(platform, UR_DEVICE_TYPE_ALL, count, devices, NULL));
  device = devices[device_index];
}

//: driver
#ifdef _WIN32
#define loaded(file) GetModuleHandleA(file)
#define dlopen(file, flags) LoadLibraryA(file)
#define dlsym(library, name) (void *)GetProcAddress(library, name)
#else
#include <dlfcn.h>
#define loaded(file) dlopen(file, RTLD_LAZY | RTLD_NOLOAD)
#endif

// A function of the native driver, which the adapter has loaded too.
static void *driver_function(const char *name) {
  const char *files[] = {$DRIVER_FILES};
  for (int may_load = 0; may_load < 2; may_load++)
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
      void *library = may_load ? dlopen(files[i], RTLD_LAZY) : loaded(files[i]);
      if (library && dlsym(library, name))
        return dlsym(library, name);
    }
  leave(INCONCLUSIVE, "cannot find %s in the driver", name);
}

#define NATIVE(name, parameters, ...)                                                   \
  do {                                                                                  \
    int code = ((int(*) parameters)driver_function(#name))(__VA_ARGS__);                \
    if (code)                                                                           \
      leave(INCONCLUSIVE, #name " returned %d", code);                                  \
  } while (0)

//: native_event

//: complete_event

//: hold complete_event sleep_for
#include <stdatomic.h>
#ifndef _WIN32
#include <pthread.h>
#endif

// An event that stays incomplete until it is let go, so that order is tested with no race.
typedef struct {
  ur_event_handle_t event;
  void *trigger;
  _Atomic bool held;
  _Atomic int milliseconds_left;
} Hold;

static void let_go(Hold *hold) {
  if (atomic_exchange(&hold->held, false))
    complete_native_event(hold->trigger);
}

static void *count_down(void *argument) {
  Hold *hold = argument;
  while (hold->held && (hold->milliseconds_left -= 5) > 0)
    sleep_for(0.005);
  let_go(hold);
  return NULL;
}

// It lets go by itself in the end, since an adapter may block in a call until a held command has run.
static Hold *hold_event(ur_context_handle_t context, ur_device_handle_t on) {
  Hold *hold = calloc(1, sizeof *hold);
  ur_native_handle_t native = make_native_event(context, on, &hold->trigger);
  ur_event_native_properties_t unowned = {.stype = UR_STRUCTURE_TYPE_EVENT_NATIVE_PROPERTIES};
  CHECK(urEventCreateWithNativeHandle(native, context, &unowned, &hold->event));
  hold->held = true;
  hold->milliseconds_left = 4000;
#ifdef _WIN32
  if (!CreateThread(NULL, 0, (void *)count_down, hold, 0, NULL))
#else
  pthread_t timer;
  if (pthread_create(&timer, NULL, count_down, hold))
#endif
    leave(INCONCLUSIVE, "cannot start a thread");
  return hold;
}
