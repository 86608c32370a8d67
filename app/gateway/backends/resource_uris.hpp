// Translates between a server's resource URIs and the public ones that clients see.
#pragma once

#include <functional>
#include <string>
#include <tenon/json.hpp>

#include "gateway/request.hpp"

namespace tenon::gateway {

/// The mapping between public URIs and those of servers. Merged servers' URIs are `tenon://SERVER/URI`, so they never
/// clash. An app's page must keep its scheme, so `ui://PAGE` becomes `ui://SERVER/PAGE`. Those of a passthrough server
/// stay as they are.
class ResourceUris {
 public:
  /// A server, and its own URI for a resource.
  struct Location {
    std::string server;
    std::string uri;
  };

  /// Whether the target of a link is read through its server.
  using IsServed = std::function<bool(const std::string& uri)>;

  explicit ResourceUris(std::string passthrough = {}) : passthrough_(std::move(passthrough)) {}

  /// The one server that is passed through. Empty if all are merged.
  const std::string& passthrough() const { return passthrough_; }

  bool covers(std::string_view server) const { return passthrough_.empty() || server == passthrough_; }

  std::string public_uri(std::string_view server, std::string_view uri) const;

  /// Finds what a public URI stands for. Throws MCP's error for an unknown resource.
  Location locate(const std::string& uri) const;

  /// `object`, with the URI in its member `key` made public.
  std::string with_public_uri(std::string_view server, json::View object, std::string_view key = "uri") const;

  /// The result of a tool, a prompt or a read, with the URIs of its resources and links made public.
  /// A link that `is_served` refuses stays as it is.
  std::string with_public_uris(std::string_view server, std::string result, const IsServed& is_served = {}) const;

 private:
  std::string public_block(std::string_view server, json::View block, const IsServed& is_served) const;

  std::string passthrough_;
};

Error unknown_resource(const std::string& uri);

/// The result of a merged server's tool or prompt, with the URIs that a client is to use. A link stays as it is if
/// the client has to follow it by itself. It may ask the server for its list of resources.
std::string with_public_links(const Request& request, const std::string& server, std::string result);

}  // namespace tenon::gateway
