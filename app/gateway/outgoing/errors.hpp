// JSON-RPC errors, as a client gets them.
#pragma once

#include <string_view>
#include <tenon/error.hpp>

#include "gateway/sessions/client.hpp"

namespace tenon::gateway::outgoing {

/// `error`, with a code, a message, `data` and an HTTP status that are valid for the client.
/// `is_verbatim`: the client and the server share an era, so only what is invalid may change.
Error error_for(const Client& client, std::string_view method, bool is_verbatim, Error error);

}  // namespace tenon::gateway::outgoing
