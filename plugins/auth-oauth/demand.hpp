// What a server asks for in WWW-Authenticate.
#pragma once

#include <string>
#include <string_view>
#include <tenon/bridge.hpp>
#include <vector>

#include "scopes.hpp"

namespace tenon::oauth {

struct SchemeChallenge {
  std::string scheme;
  Pairs parameters;

  bool operator==(const SchemeChallenge&) const = default;
};

/// Reads one header (RFC 9110, 11.6.1). It also takes what servers get wrong: a URL without quotes,
/// and a space in place of a comma.
std::vector<SchemeChallenge> parse_challenges(std::string_view header);

/// The Bearer and DPoP challenges of one response, taken together.
struct Demand {
  static Demand of(const Pairs& headers);

  bool offers_dpop = false;
  std::string error;
  std::string description;
  std::string resource_metadata;
  Scopes scopes;
  std::string dpop_nonce;
};

}  // namespace tenon::oauth
