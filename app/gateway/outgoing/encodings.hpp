// The forms of text that strict clients check.
#pragma once

#include <string>
#include <tenon/json/edit.hpp>

namespace tenon::gateway::outgoing {

/// Makes a JSON string an RFC 3339 time. It removes one with no time zone, whose meaning is not clear.
json::Edit repair_timestamp(json::View value);

/// `text` with U+FFFD for each byte that is not part of a UTF-8 character.
std::string as_utf8(std::string text);

}  // namespace tenon::gateway::outgoing
