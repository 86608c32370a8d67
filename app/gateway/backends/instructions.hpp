// What the gateway tells a model about its servers, as its own `instructions`.
#pragma once

#include <string>

#include "gateway/backends/list_aggregator.hpp"

namespace tenon::gateway {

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
