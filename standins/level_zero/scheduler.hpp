// Runs submitted commands on threads of its own, in any order that Level Zero's rules allow.
#pragma once

#include "common.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace standin {

// Nanoseconds on the clock that the host and all devices share.
uint64_t now();

struct Stamps {
  uint64_t start = 0;
  uint64_t end = 0;
};

// What an event or a fence shows. Only the scheduler touches it, under its lock.
struct Signal {
  virtual ~Signal() = default;
  virtual bool is_raised() const { return raised; }
  virtual void set(bool now_raised, Stamps times) { raised = now_raised, stamps = times; }

  bool raised = false;
  Stamps stamps;
};

// An ordinary event keeps one signal for life, which is raised and reset. A counter-based event
// gets a fresh one whenever a command that signals it is submitted, so it needs no reset, and
// commands submitted before that keep waiting for the signal it had then.
struct Event {
  explicit Event(bool counter_based = false) : counter_based(counter_based) {
    signal->raised = counter_based;
  }
  virtual ~Event() = default;
  // The signal for a command that is submitted now: to wait for, and to raise.
  virtual std::shared_ptr<Signal> current() const { return signal; }
  virtual std::shared_ptr<Signal> next() {
    return counter_based ? signal = promised ? promised : std::make_shared<Signal>() : signal;
  }
  // What `next` will give, if that is known already.
  virtual std::shared_ptr<Signal> coming() const { return promised; }

  const bool counter_based;
  // Set if a regular list will signal this counter-based event, and has not been submitted yet.
  std::shared_ptr<Signal> promised;
  std::shared_ptr<Signal> signal = std::make_shared<Signal>();
};

// While one of these exists, the scheduler keeps looking for signals that are raised from outside.
struct Watch {
  Watch();
  ~Watch();
  Watch(const Watch &) = delete;
};

// How a command is ordered against the others of its stream, events aside.
struct Order {
  bool after_earlier;
  bool before_later;
};
constexpr Order UNORDERED{false, false};
constexpr Order AFTER_EARLIER{true, false};
constexpr Order BEFORE_LATER{false, true};
constexpr Order IN_ORDER{true, true};

struct Command {
  Order order = UNORDERED;
  std::function<void()> work = nullptr;
  std::vector<std::shared_ptr<Event>> waits = {};
  std::shared_ptr<Event> signals = nullptr;
  std::shared_ptr<Event> resets = nullptr;
  bool on_host = false; // Its work is the application's code, which may not touch device memory.
};

// The unfinished commands of one command queue or immediate list. They outlive its handle.
struct Stream;
std::shared_ptr<Stream> make_stream(ze_device_handle_t device);

void submit(const std::shared_ptr<Stream> &stream, const std::vector<Command> &commands);

void set_signal(Event &event, bool raised);
// A regular list has recorded a command that signals it. A counter-based event is pending from then on.
void promise(Event &event);
// What an immediate list waits for in its place: the promised signal if there is one.
std::shared_ptr<Event> awaited(const std::shared_ptr<Event> &event);
// Nothing until the event is signalled.
std::optional<Stamps> read_stamps(const Event &event);
// An event that keeps the signal which this one has now.
std::shared_ptr<Event> snapshot(const std::shared_ptr<Event> &event);

// Each waits for what was submitted before the call, for at most `timeout` nanoseconds.
ze_result_t synchronize(const Event &event, uint64_t timeout);
ze_result_t synchronize(const Stream &stream, uint64_t timeout);
ze_result_t synchronize(ze_device_handle_t device, uint64_t timeout);

// Waits for what all devices were given before the call, or until `enough` holds.
void drain_until(const std::function<bool()> &enough);

} // namespace standin

struct _ze_event_handle_t {
  std::shared_ptr<standin::Event> event;
};
