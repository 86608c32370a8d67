// Texts of the gateway's own that are too long for an agent. Each can be made again from its handle, so none is kept.
#pragma once

#include <string>

#include "gateway/request.hpp"

namespace tenon::gateway {

/// What their handles for `read_more` start with. A server's or a tool's name follows.
inline constexpr std::string_view instructions_handle = "instructions:";
inline constexpr std::string_view definition_handle = "definition:";

/// A result with as much of `text` from `offset` on as the client's agent keeps, and the way to the rest.
std::string page_of(const Request& request, std::string_view text, const std::string& handle, size_t offset = 0);

}  // namespace tenon::gateway
