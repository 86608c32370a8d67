// Results, as a client gets them.
#pragma once

#include "gateway/client.hpp"

namespace tenon::gateway {

/// `result`, from a server of either era, for this client. `implementation` is the serverInfo, as JSON.
std::string result_for(const Client& client, std::string_view method, std::string result, json::View implementation);

/// Likewise for an error, and its HTTP status.
Error error_for(const Client& client, std::string_view method, Error error);

}  // namespace tenon::gateway
