// The `instructions` in which the gateway tells a model about its servers, and the paging of texts that are too long
// for an agent. No paged text is stored: each can be made again from its `read_more` handle.
#pragma once

#include <string>

#include "gateway/backends/list_aggregator.hpp"
#include "gateway/request.hpp"

namespace tenon::gateway {

/// What their handles for `read_more` start with. A server's or a tool's name follows.
inline constexpr std::string_view instructions_handle = "instructions:";
inline constexpr std::string_view definition_handle = "definition:";

/// A result with as much of `text` from `offset` on as the client's agent keeps, and the way to the rest.
std::string page_of(const Request& request, std::string_view text, const std::string& handle, size_t offset = 0);

/// Empty if none are known. Starts nothing.
std::string stored_instructions(const Request& request, const std::string& source);

/// Those of all servers, each under its name. A server that has never been reached is started, and waited for as for
/// a list. Where the client's agent has a limit, the servers share it evenly.
std::string merged_instructions(const Request& request, ListAggregator& aggregator);

/// For the modes that list no server's tools. Some agents show their model only its first line.
std::string compact_instructions(const Request& request, std::string_view how_to_use);

/// Those that are enabled, as the end of a sentence. Empty if there are none.
std::string server_names(const Host& host);

}  // namespace tenon::gateway
