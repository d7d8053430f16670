// Counter-based events that are shared between processes. Either side may signal, and both see it.
#include "shared_events.hpp"
#include "shared_page.hpp"

#include <fcntl.h>

using namespace standin;

namespace shared_events {

// The commands that signal an event are numbered from 1, and may finish in any order.
struct Counter {
  std::atomic<uint64_t> submitted;
  std::atomic<uint64_t> finished[256];

  auto &place_of(uint64_t number) { return finished[number % std::size(finished)]; }
};
using Page = SharedPage<Counter>;

struct Turn : Signal {
  Turn(std::shared_ptr<Page> page, uint64_t number) : page(page), number(number) {}
  bool is_raised() const override { return page->state->place_of(number) >= number; }
  void set(bool, Stamps) override { page->state->place_of(number) = number; }

  const std::shared_ptr<Page> page;
  const uint64_t number;
};

struct SharedEvent : Event {
  SharedEvent(std::shared_ptr<Page> page, bool opened) : Event(true), page(page), opened(opened) {}
  std::shared_ptr<Signal> current() const override {
    return std::make_shared<Turn>(page, page->state->submitted);
  }
  std::shared_ptr<Signal> coming() const override { return nullptr; }
  std::shared_ptr<Signal> next() override { return std::make_shared<Turn>(page, ++page->state->submitted); }

  const std::shared_ptr<Page> page;
  const bool opened;
};

struct Handle {
  char magic[16] = "urcts-ze-event";
  pid_t process = 0;
  int file = 0;
  char unused[ZE_MAX_IPC_HANDLE_SIZE - 24] = {};
};

} // namespace shared_events

std::shared_ptr<Event> standin::make_shared_event() {
  const auto page = shared_events::Page::create();
  return page ? std::make_shared<shared_events::SharedEvent>(page, false) : nullptr;
}

extern "C" {

ze_result_t zeEventCounterBasedGetIpcHandle(ze_event_handle_t event, shared_events::Handle *handle) {
  const auto *shared = dynamic_cast<shared_events::SharedEvent *>(event->event.get());
  if (!shared)
    return misuse("the IPC handle of an event that was not made to be shared", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  *handle = {};
  handle->process = getpid();
  handle->file = shared->page->file;
  return ZE_RESULT_SUCCESS;
}

// Intel's driver has one answer to every handle whose memory it cannot import.
ze_result_t zeEventCounterBasedOpenIpcHandle(ze_context_handle_t, shared_events::Handle handle,
                                             ze_event_handle_t *event) {
  if (std::memcmp(handle.magic, shared_events::Handle().magic, sizeof handle.magic) != 0)
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  const auto path = "/proc/" + std::to_string(handle.process) + "/fd/" + std::to_string(handle.file);
  const auto page = shared_events::Page::open(open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!page)
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  *event = new _ze_event_handle_t{std::make_shared<shared_events::SharedEvent>(page, true)};
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventCounterBasedCloseIpcHandle(ze_event_handle_t event) {
  const auto *shared = dynamic_cast<shared_events::SharedEvent *>(event->event.get());
  if (!shared || !shared->opened)
    return misuse("closing an event that was not opened", ZE_RESULT_ERROR_INVALID_ARGUMENT);
  return destroy(event);
}

} // extern "C"
