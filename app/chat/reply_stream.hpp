#pragma once

#include <functional>

#include "chat/wire.hpp"

namespace tenon::chat {

/// Reads a response with a status of success, be it an event stream or one JSON value. `on_event` gets the text that
/// each event adds, which may be empty. Throws Refusal for an error in it, and Error if it is not whole.
Reply read_reply(const ModelConnection& connection, HttpResponse response,
                 const std::function<void(std::string_view)>& on_event, Call call);

}  // namespace tenon::chat
