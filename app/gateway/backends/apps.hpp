// MCP Apps among merged servers. A page knows only its own server's names for tools and resources, and its client
// takes the gateway for one server.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gateway/request.hpp"

namespace tenon::gateway {

/// A tool's `_meta`, with the URI of the page that it names made public.
std::string with_public_page(const std::string& server, json::View meta);

/// For a client that shows apps. Adds their servers' tools under their own names, for pages alone, and keeps pages
/// from calling the tools of all other servers.
void fit_list_to_apps(const Request& request, std::vector<std::string>& tools);

/// The id of the tool that a page means by `name`. Throws if that could be either of two.
std::optional<std::string> tool_of_app(const Request& request, const std::string& name);

/// The server whose page means one of its resources by `uri`. Nothing for a URI that the gateway has made public.
std::optional<std::string> server_of_app_resource(const Request& request, const std::string& uri);

}  // namespace tenon::gateway
