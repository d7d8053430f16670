#pragma once

#include "lists.hpp"

#include <optional>

namespace standin {

constexpr auto CAPTURE_UNSUPPORTED = static_cast<ze_result_t>(0x78000025);

// Puts an append into the graph that the list captures, or that one of its events draws it into.
// Nothing if there is no such graph, and the command should go its usual way.
std::optional<ze_result_t> capture(ze_command_list_handle_t list, const Command &command);

// The host may not wait for these.
bool is_capturing(ze_command_list_handle_t list);
bool is_captured(const Event &event);

} // namespace standin
