#include "device_pages.hpp"

#include <condition_variable>
#include <csignal>
#include <map>
#include <mutex>
#include <sys/mman.h>
#include <unistd.h>

namespace standin::device_pages {

// Allocations are cut from one range, so that one system call opens or closes them all.
constexpr size_t ARENA_SIZE = 32ull << 30;
constexpr int NO_FILE = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

struct Range {
  size_t size;
  ze_memory_access_attribute_t access;
};

struct State {
  std::mutex mutex;
  std::condition_variable idle;
  int running = 0; // The number of DeviceAccess objects.
  std::map<char *, Range> ranges;
  std::map<char *, size_t> gaps; // The free parts of the arena.
  struct sigaction earlier_action;
};

State &state = *new State; // Never destroyed: the adapters free memory from their own destructors.

char *bytes(const void *pointer) { return static_cast<char *>(const_cast<void *>(pointer)); }

char *aligned(char *pointer, size_t alignment) {
  return reinterpret_cast<char *>(round_up(reinterpret_cast<uintptr_t>(pointer), alignment));
}

int protection_now(ze_memory_access_attribute_t access) {
  if (!state.running || access == ZE_MEMORY_ACCESS_ATTRIBUTE_NONE)
    return PROT_NONE;
  return access == ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY ? PROT_READ : PROT_READ | PROT_WRITE;
}

void protect_all() {
  for (const auto &[start, range] : state.ranges)
    if (range.access != ZE_MEMORY_ACCESS_ATTRIBUTE_NONE)
      mprotect(start, range.size, protection_now(range.access));
}

auto range_holding(char *address) {
  auto found = state.ranges.upper_bound(address);
  if (found == state.ranges.begin())
    return state.ranges.end();
  --found;
  return address < found->first + found->second.size ? found : state.ranges.end();
}

void forget(char *start, size_t size) {
  for (char *edge : {start, start + size})
    if (const auto cut = range_holding(edge); cut != state.ranges.end() && cut->first != edge) {
      const size_t before = edge - cut->first;
      state.ranges[edge] = {cut->second.size - before, cut->second.access};
      cut->second.size = before;
    }
  state.ranges.erase(state.ranges.lower_bound(start), state.ranges.lower_bound(start + size));
}

bool remap(char *start, size_t size, int file, size_t offset, ze_memory_access_attribute_t access) {
  const int flags = MAP_FIXED | (file < 0 ? NO_FILE : MAP_SHARED);
  return mmap(start, size, protection_now(access), flags, file, offset) != MAP_FAILED;
}

// Says what the fault was, and lets it take its course, as it would with a card.
void explain_fault(int signal, siginfo_t *fault, void *) {
  const bool was_sent = fault->si_code <= 0;
  if (std::unique_lock lock(state.mutex, std::try_to_lock); lock && !was_sent)
    if (range_holding(bytes(fault->si_addr)) != state.ranges.end())
      misuse(state.running ? "a command exceeds the access of a virtual range" : "a host access to device memory",
             ZE_RESULT_ERROR_DEVICE_LOST);
  sigaction(signal, &state.earlier_action, nullptr);
  if (was_sent)
    raise(signal);
}

void watch_faults() {
  struct sigaction action = {};
  action.sa_sigaction = explain_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &state.earlier_action);
}

char *reserve(const void *wish, size_t size, size_t alignment, ze_memory_access_attribute_t access) {
  static std::once_flag watching;
  std::call_once(watching, watch_faults);
  if (size > SIZE_MAX / 2)
    return nullptr;
  char *start = aligned(bytes(wish), alignment);
  const int protection = protection_now(access);
  if (!start || mmap(start, size, protection, NO_FILE | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED) {
    char *const wider = bytes(mmap(nullptr, size + alignment, protection, NO_FILE, -1, 0));
    if (wider == MAP_FAILED)
      return nullptr;
    start = aligned(wider, alignment);
    munmap(wider, start - wider);
    munmap(start + size, wider + alignment - start);
  }
  state.ranges[start] = {size, access};
  return start;
}

void add_gap(char *start, size_t size) {
  if (const auto next = state.gaps.extract(start + size))
    size += next.mapped();
  auto before = state.gaps.lower_bound(start);
  if (before != state.gaps.begin() && (--before, before->first + before->second == start))
    before->second += size;
  else if (size)
    state.gaps[start] = size;
}

char *take_from_arena(size_t size, size_t alignment) {
  static char *const arena = [] {
    char *const start = reserve(nullptr, ARENA_SIZE, DEVICE_PAGE, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE);
    add_gap(start, start ? ARENA_SIZE : 0);
    return start;
  }();
  const auto fits = [&](const auto &gap) {
    return aligned(gap.first, alignment) - gap.first + size <= gap.second;
  };
  const auto found = std::find_if(state.gaps.begin(), state.gaps.end(), fits);
  if (!arena || found == state.gaps.end())
    return nullptr;
  const auto [gap, gap_size] = *found;
  char *const start = aligned(gap, alignment);
  state.gaps.erase(found);
  add_gap(gap, start - gap);
  add_gap(start + size, gap + gap_size - (start + size));
  return start;
}

} // namespace standin::device_pages

standin::DeviceAccess::DeviceAccess() {
  std::lock_guard lock(device_pages::state.mutex);
  if (device_pages::state.running++ == 0)
    device_pages::protect_all();
}

standin::DeviceAccess::~DeviceAccess() {
  std::lock_guard lock(device_pages::state.mutex);
  if (--device_pages::state.running == 0) {
    device_pages::protect_all();
    device_pages::state.idle.notify_all();
  }
}

// Opening and closing take time for each page in use, so large allocations ask for large pages.
std::shared_ptr<void> standin::allocate_pages(size_t size, size_t alignment) {
  const size_t page = size < LARGE_PAGE / 2 ? HOST_PAGE : LARGE_PAGE;
  size = round_up(size, page);
  std::unique_lock lock(device_pages::state.mutex);
  char *const start = device_pages::take_from_arena(size, std::max(alignment, page));
  if (!start)
    return nullptr;
  if (page == LARGE_PAGE)
    madvise(start, size, MADV_HUGEPAGE);
  return {start, [size](char *start) {
            std::lock_guard lock(device_pages::state.mutex);
            device_pages::remap(start, size, -1, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE);
            device_pages::add_gap(start, size);
          }};
}

std::shared_ptr<void> standin::reserve_pages(const void *wish, size_t size, size_t alignment) {
  std::unique_lock lock(device_pages::state.mutex);
  char *const start = device_pages::reserve(wish, size, alignment, ZE_MEMORY_ACCESS_ATTRIBUTE_NONE);
  if (!start)
    return nullptr;
  return {start, [size](char *start) {
            std::lock_guard lock(device_pages::state.mutex);
            device_pages::forget(start, size);
            munmap(start, size);
          }};
}

bool standin::map_pages(const void *start, size_t size, int file, size_t offset,
                        ze_memory_access_attribute_t access) {
  set_access(start, size, access);
  std::lock_guard lock(device_pages::state.mutex);
  return device_pages::remap(device_pages::bytes(start), size, file, offset, access);
}

bool standin::move_pages(void *pointer, size_t size, int file) {
  char *const start = device_pages::bytes(pointer);
  std::unique_lock lock(device_pages::state.mutex);
  device_pages::state.idle.wait(lock, [] { return !device_pages::state.running; });
  mprotect(start, size, PROT_READ);
  size_t done = 0;
  for (ssize_t step; done < size && (step = pwrite(file, start + done, size - done, done)) > 0;)
    done += step;
  mprotect(start, size, PROT_NONE);
  return done == size && device_pages::remap(start, size, file, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE);
}

void standin::set_access(const void *pointer, size_t size, ze_memory_access_attribute_t access) {
  char *const start = device_pages::bytes(pointer);
  std::lock_guard lock(device_pages::state.mutex);
  device_pages::forget(start, size);
  device_pages::state.ranges[start] = {size, access};
  mprotect(start, size, device_pages::protection_now(access));
}

std::pair<ze_memory_access_attribute_t, size_t> standin::access_at(const void *pointer) {
  char *const start = device_pages::bytes(pointer);
  std::lock_guard lock(device_pages::state.mutex);
  const auto &ranges = device_pages::state.ranges;
  auto range = device_pages::range_holding(start);
  const ze_memory_access_attribute_t access = range->second.access;
  char *end = range->first;
  for (; range != ranges.end() && range->first == end && range->second.access == access; ++range)
    end += range->second.size;
  return {access, end - start};
}
