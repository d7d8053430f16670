#pragma once

#include "shared_page.hpp"

namespace standin {

// What the descriptor of a semaphore holds: the value of a timeline, or whether a binary one is signalled.
using Semaphore = SharedPage<std::atomic<uint64_t>>;

} // namespace standin
