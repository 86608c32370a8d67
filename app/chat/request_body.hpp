#pragma once

#include "chat/wire.hpp"

namespace tenon::chat {

const Wire& wire_of(ModelApi api);

/// JSON: `request` in the form of the connection's API, with `llm.body` laid over it.
std::string request_body(const ModelConnection& connection, const Request& request);

}  // namespace tenon::chat
