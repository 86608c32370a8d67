// The `instructions` in which the gateway tells a model about its servers, and the paging of texts that are too long
// for an agent. No paged text is stored: each can be made again from its `read_more` handle.
#pragma once

#include <string>

#include "gateway/backends/list_aggregator.hpp"
#include "gateway/request.hpp"

namespace tenon::gateway {

/// The prefixes of the gateway's own handles for `read_more`. A server's or a tool's name follows.
inline constexpr std::string_view instructions_handle = "instructions:";
inline constexpr std::string_view definition_handle = "definition:";

/// A result with as much of `text` from `offset` on as the client's agent keeps, and the way to the rest.
std::string page_of(const Request& request, std::string_view text, const std::string& handle, size_t offset = 0);

/// Returns a server's stored instructions, or an empty text if none are known. Starts nothing.
std::string stored_instructions(const Request& request, const std::string& source);

/// Returns the instructions of all servers, each under its name. A server that has never been reached is started, and
/// waited for as for a list. Where the client's agent has a limit, the servers share it evenly.
std::string merged_instructions(const Request& request, ListAggregator& aggregator);

/// Returns the instructions for the modes that list no server's tools. Some agents show only the first line.
std::string compact_instructions(const Request& request, std::string_view how_to_use);

/// Returns the names of the enabled servers, as the end of a sentence. Empty if there are none.
std::string server_names(const Host& host);

}  // namespace tenon::gateway
