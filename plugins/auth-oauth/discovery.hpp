// Finds the authorization server of an MCP server (RFC 9728, RFC 8414, OpenID Connect Discovery).
#pragma once

#include "context.hpp"
#include "www_authenticate.hpp"

namespace tenon::oauth {

/// A Discovery is the result of looking up an MCP server's authorization server: its metadata, and what to ask it for.
struct Discovery {
  AuthServer auth_server;
  std::string metadata;  ///< The authorization server's.
  std::string resource;
  Scopes resource_scopes;
  bool uses_dpop = false;

  json::View operator[](std::string_view name) const { return json::View(metadata)[name]; }
  /// Whether the metadata has `value` in the list `name`.
  bool lists(std::string_view name, std::string_view value) const;
  /// The address under `name`, or an empty text. Throws if it is not safe.
  std::string endpoint(std::string_view name) const;
  /// Returns `scopes` plus `offline_access`, which asks for a refresh token, if the authorization server supports that.
  Scopes with_offline_access(const Scopes& scopes) const;
};

/// Gives nothing if OAuth was only implied and the server shows no sign of it.
std::optional<Discovery> discover(const Context& context, const BearerChallenge& bearer, Call call);

/// Throws unless `issuer` has metadata that names it.
Discovery discover_issuer(const Context& context, const std::string& issuer, Call call);

/// Sends the MCP server a request with no token, and returns the challenge that it answers with.
BearerChallenge probe_for_challenge(const Context& context, Call call);

}  // namespace tenon::oauth
