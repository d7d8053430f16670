#include "scheduler.hpp"
#include "device_pages.hpp"
#include "devices.hpp"

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <ctime>
#include <list>
#include <mutex>
#include <thread>

using namespace standin;

namespace standin {

// A submitted command, with its events resolved to the signals that they had at submission.
struct Task {
  uint64_t serial;
  Order order;
  std::function<void()> work;
  bool on_host;
  std::vector<std::shared_ptr<Signal>> waits = {};
  std::shared_ptr<Signal> signals = nullptr;
  std::shared_ptr<Signal> resets = nullptr;
  bool running = false;
};

struct Stream {
  ze_device_handle_t device;
  std::list<Task> tasks;
};

} // namespace standin

namespace {

constexpr int WORKER_COUNT = 3;
// How far into a stream a command may be and still start. Some lists hold tens of thousands.
constexpr int LOOKAHEAD = 128;

struct Scheduler {
  std::mutex mutex;
  std::condition_variable work_ready;
  std::condition_variable progress;
  std::list<std::shared_ptr<Stream>> busy_streams;
  uint64_t last_serial = 0;
  std::condition_variable watch_began;
  std::atomic<int> watches = 0;
};

Scheduler &scheduler = *new Scheduler; // Never destroyed: its threads last until the process ends.

struct Choice {
  std::shared_ptr<Stream> stream;
  std::list<Task>::iterator task;
};

bool drops_waits() {
  static const char *const fault = std::getenv("URCTS_STANDIN_FAULT");
  return fault && std::strcmp(fault, "drop_wait") == 0;
}

bool waits_are_over(const Task &task) {
  return std::all_of(task.waits.begin(), task.waits.end(),
                     [](const auto &signal) { return signal->is_raised(); });
}

// Of the commands that may start, with work or without, the one that `prefer` ranks first.
template <class Prefer> std::optional<Choice> choose(bool with_work, Prefer prefer) {
  std::optional<Choice> best;
  for (const auto &stream : scheduler.busy_streams) {
    int left = LOOKAHEAD;
    for (auto task = stream->tasks.begin(); task != stream->tasks.end() && left--; ++task) {
      const bool its_turn = !task->order.after_earlier || task == stream->tasks.begin();
      const bool may_start = its_turn && !task->running && waits_are_over(*task);
      if (may_start && bool(task->work) == with_work &&
          (!best || prefer(task->serial, best->task->serial)))
        best = Choice{stream, task};
      if (task->order.before_later)
        break;
    }
  }
  return best;
}

// Work runs newest first, the order most likely to show a lost dependency.
std::optional<Choice> choose_work() { return choose(true, std::greater{}); }

void finish(const Choice &choice, uint64_t start) {
  const auto &[stream, task] = choice;
  if (task->signals)
    task->signals->set(true, {start, std::max(now(), start + 1)});
  if (task->resets)
    task->resets->set(false, {});
  stream->tasks.erase(task);
  if (stream->tasks.empty())
    scheduler.busy_streams.remove(stream);
}

// Follows every change. Barriers, signals and resets take effect as soon as they may, oldest
// first, as on an idle GPU. The v1 adapter's command buffers count on that: they reset an event
// on one queue and then wait for it on another, with nothing to order the two.
void advance() {
  while (const auto choice = choose(false, std::less{}))
    finish(*choice, now());
  if (choose_work())
    scheduler.work_ready.notify_one();
  scheduler.progress.notify_all();
}

void work_for_ever() {
  std::unique_lock lock(scheduler.mutex);
  while (true) {
    std::optional<Choice> choice;
    scheduler.work_ready.wait(lock, [&] { return (choice = choose_work()).has_value(); });
    choice->task->running = true;
    auto work = std::move(choice->task->work);
    if (choose_work())
      scheduler.work_ready.notify_one();

    const uint64_t start = now();
    lock.unlock();
    if (choice->task->on_host) {
      work();
    } else {
      const DeviceAccess access;
      work();
    }
    work = nullptr; // Lets go of its memory and kernel before anyone sees it finished.
    lock.lock();
    finish(*choice, start);
    advance();
  }
}

void watch_for_ever() {
  std::unique_lock lock(scheduler.mutex);
  while (true) {
    scheduler.watch_began.wait(lock, [] { return scheduler.watches > 0; });
    scheduler.watch_began.wait_for(lock, std::chrono::milliseconds(1));
    advance();
  }
}

void start_workers() {
  for (int index = 0; index < WORKER_COUNT; ++index)
    std::thread(work_for_ever).detach();
}

Task resolve(const Command &command) {
  Task task{++scheduler.last_serial, command.order, command.work, command.on_host};
  if (!drops_waits())
    for (const auto &event : command.waits)
      task.waits.push_back(event->current());
  if (command.signals) {
    task.signals = command.signals->next();
    command.signals->promised = nullptr;
  }
  if (command.resets)
    task.resets = command.resets->signal;
  return task;
}

bool has_finished(const Stream &stream, uint64_t serial) {
  return stream.tasks.empty() || stream.tasks.front().serial > serial;
}

template <class Condition>
ze_result_t wait_until(std::unique_lock<std::mutex> &lock, uint64_t timeout, Condition is_met) {
  if (timeout > INT64_MAX / 2) // For ever, or so long that the clock would overflow.
    scheduler.progress.wait(lock, is_met);
  else if (timeout)
    scheduler.progress.wait_for(lock, std::chrono::nanoseconds(timeout), is_met);
  return is_met() ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

} // namespace

namespace standin {

uint64_t now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC_RAW, &time); // The adapters read this host clock themselves.
  return time.tv_sec * 1'000'000'000ull + time.tv_nsec;
}

Watch::Watch() {
  static std::once_flag started;
  std::call_once(started, [] { std::thread(watch_for_ever).detach(); });
  std::lock_guard lock(scheduler.mutex);
  ++scheduler.watches;
  scheduler.watch_began.notify_one();
}

// The last command that waited may end a watch, under the lock.
Watch::~Watch() { --scheduler.watches; }

std::shared_ptr<Stream> make_stream(ze_device_handle_t device) {
  return std::make_shared<Stream>(Stream{device, {}});
}

void submit(const std::shared_ptr<Stream> &stream, const std::vector<Command> &commands) {
  static std::once_flag started;
  std::call_once(started, start_workers);

  std::lock_guard lock(scheduler.mutex);
  for (const Command &command : commands) {
    if (stream->tasks.empty())
      scheduler.busy_streams.push_back(stream);
    stream->tasks.push_back(resolve(command));
  }
  advance();
}

void set_signal(Event &event, bool raised) {
  std::lock_guard lock(scheduler.mutex);
  const uint64_t time = now();
  event.signal->set(raised, {time, time + 1});
  advance();
}

void promise(Event &event) {
  std::lock_guard lock(scheduler.mutex);
  if (event.counter_based && !event.promised)
    event.promised = std::make_shared<Signal>();
}

std::shared_ptr<Event> awaited(const std::shared_ptr<Event> &event) {
  std::lock_guard lock(scheduler.mutex);
  if (!event->coming())
    return event;
  const auto stand_in = std::make_shared<Event>();
  stand_in->signal = event->coming();
  return stand_in;
}

std::optional<Stamps> read_stamps(const Event &event) {
  std::lock_guard lock(scheduler.mutex);
  const auto signal = event.current();
  return !event.promised && signal->is_raised() ? std::optional(signal->stamps) : std::nullopt;
}

std::shared_ptr<Event> snapshot(const std::shared_ptr<Event> &event) {
  std::lock_guard lock(scheduler.mutex);
  const auto copy = std::make_shared<Event>();
  copy->signal = event->current();
  return copy;
}

ze_result_t synchronize(const Event &event, uint64_t timeout) {
  std::unique_lock lock(scheduler.mutex);
  std::shared_ptr<Signal> signal;
  return wait_until(lock, timeout, [&] {
    if (!signal && !event.promised)
      signal = event.current();
    return signal && signal->is_raised();
  });
}

ze_result_t synchronize(const Stream &stream, uint64_t timeout) {
  std::unique_lock lock(scheduler.mutex);
  const uint64_t serial = scheduler.last_serial;
  return wait_until(lock, timeout, [&] { return has_finished(stream, serial); });
}

ze_result_t synchronize(ze_device_handle_t device, uint64_t timeout) {
  std::unique_lock lock(scheduler.mutex);
  const uint64_t serial = scheduler.last_serial;
  return wait_until(lock, timeout, [&] {
    const auto &streams = scheduler.busy_streams;
    return std::all_of(streams.begin(), streams.end(), [&](const auto &stream) {
      return (stream->device != device && stream->device->card != device) || has_finished(*stream, serial);
    });
  });
}

void drain_until(const std::function<bool()> &enough) {
  std::unique_lock lock(scheduler.mutex);
  const auto done = [serial = scheduler.last_serial](const auto &stream) {
    return has_finished(*stream, serial);
  };
  const auto &streams = scheduler.busy_streams;
  wait_until(lock, UINT64_MAX,
             [&] { return enough() || std::all_of(streams.begin(), streams.end(), done); });
}

} // namespace standin
