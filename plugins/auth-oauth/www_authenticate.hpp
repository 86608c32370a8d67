// A parser for the WWW-Authenticate header, in which a server says what credentials it wants.
#pragma once

#include <string>
#include <string_view>
#include <tenon/bridge.hpp>
#include <vector>

#include "scopes.hpp"

namespace tenon::oauth {

/// A SchemeChallenge is one challenge of the header, such as `Bearer scope="a"`.
struct SchemeChallenge {
  std::string scheme;
  Pairs parameters;

  bool operator==(const SchemeChallenge&) const = default;
};

/// Reads one header (RFC 9110, 11.6.1). It also takes what servers get wrong: a URL without quotes,
/// and a space in place of a comma.
std::vector<SchemeChallenge> parse_challenges(std::string_view header);

/// A BearerChallenge holds the Bearer and DPoP challenges of one response, merged into one.
struct BearerChallenge {
  static BearerChallenge of(const Pairs& headers);

  bool offers_dpop = false;
  std::string error;
  std::string description;
  std::string resource_metadata;
  Scopes scopes;
  std::string dpop_nonce;
};

}  // namespace tenon::oauth
