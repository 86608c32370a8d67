// Which of a server's links lead back to it.
#pragma once

#include <string>

#include "gateway/request.hpp"

namespace tenon::gateway {

/// The result of a merged server's tool or prompt, with the URIs that a client is to use. A link stays as it is if
/// the client has to follow it by itself. It may ask the server for its list of resources.
std::string with_public_links(const Request& request, const std::string& server, std::string result);

}  // namespace tenon::gateway
