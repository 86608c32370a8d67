// A server's requests and notifications, as a client gets them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gateway/outgoing/shape.hpp"

namespace tenon::gateway::outgoing {

/// Its params for a client of that revision, which are empty if it has none.
/// Throws Status::invalid, for the server, if the request can't be made valid.
std::string request_params(std::string_view revision, std::string_view method, View params);

/// The same, or nothing if the notification is not to be sent.
std::optional<std::string> notification_params(std::string_view revision, std::string_view method, View params);

/// The state of a task in revision 2025-11-25.
Edit task_state(View value, Fitting& fitting);

}  // namespace tenon::gateway::outgoing
