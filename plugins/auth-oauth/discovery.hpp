// Finds the authorization server of an MCP server (RFC 9728, RFC 8414, OpenID Connect Discovery).
#pragma once

#include "context.hpp"
#include "demand.hpp"

namespace tenon::oauth {

struct Discovery {
  Authority authority;
  std::string metadata;  ///< The authorization server's.
  std::string resource;
  Scopes resource_scopes;
  bool uses_dpop = false;

  json::View operator[](std::string_view name) const { return json::View(metadata)[name]; }
  /// Whether the metadata has `value` in the list `name`.
  bool lists(std::string_view name, std::string_view value) const;
  /// The address under `name`, or an empty text. Throws if it is not safe.
  std::string endpoint(std::string_view name) const;
  /// `scopes`, and the one that asks for a refresh token where there is such a one.
  Scopes with_offline_access(const Scopes& scopes) const;
};

/// Gives nothing if OAuth was only implied and the server shows no sign of it.
std::optional<Discovery> discover(const Context& context, const Demand& demand, Call call);

/// Throws unless `issuer` has metadata that names it.
Discovery discover_issuer(const Context& context, const std::string& issuer, Call call);

/// What the server answers to a request with no token.
Demand ask_for_demand(const Context& context, Call call);

}  // namespace tenon::oauth
