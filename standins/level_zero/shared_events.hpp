#pragma once

#include "scheduler.hpp"

namespace standin {

// A counter-based event that other processes can open. Null if there is no descriptor left.
std::shared_ptr<Event> make_shared_event();

} // namespace standin
