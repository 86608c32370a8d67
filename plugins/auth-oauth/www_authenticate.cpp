#include "www_authenticate.hpp"

#include <algorithm>
#include <tenon/http_syntax.hpp>

namespace tenon::oauth {
namespace {

void skip_any(std::string_view& text, std::string_view these) {
  text.remove_prefix(std::min(text.find_first_not_of(these), text.size()));
}

std::string_view take_until(std::string_view& text, std::string_view stops) {
  const std::string_view taken = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(taken.size());
  return taken;
}

std::string take_parameter_value(std::string_view& text) {
  if (!text.starts_with('"')) return std::string(take_until(text, " \t,"));
  std::string value;
  size_t at = 1;
  for (; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) ++at;
    value += text[at];
  }
  text.remove_prefix(std::min(at + 1, text.size()));
  return value;
}

void merge_challenge(BearerChallenge& bearer, const SchemeChallenge& challenge) {
  const bool is_dpop = equal_ignoring_case(challenge.scheme, "DPoP");
  // Only OAuth has this parameter, whatever the server calls its scheme.
  const bool names_metadata = std::ranges::any_of(challenge.parameters, [](const auto& parameter) {
    return equal_ignoring_case(parameter.first, "resource_metadata");
  });
  if (!is_dpop && !names_metadata && !equal_ignoring_case(challenge.scheme, "Bearer")) return;
  bearer.offers_dpop = bearer.offers_dpop || is_dpop;
  for (const auto& [name, value] : challenge.parameters) {
    if (equal_ignoring_case(name, "scope") && bearer.scopes.empty()) bearer.scopes = Scopes(value);
    if (equal_ignoring_case(name, "error") && bearer.error.empty()) bearer.error = value;
    if (equal_ignoring_case(name, "error_description") && bearer.description.empty()) bearer.description = value;
    if (equal_ignoring_case(name, "resource_metadata") && bearer.resource_metadata.empty()) {
      bearer.resource_metadata = value;
    }
  }
}

}  // namespace

std::vector<SchemeChallenge> parse_challenges(std::string_view header) {
  std::vector<SchemeChallenge> challenges;
  bool after_comma = true;
  for (skip_any(header, " \t,"); !header.empty(); skip_any(header, " \t,")) {
    const std::string_view word = take_until(header, " \t,=");
    skip_any(header, " \t");
    if (header.starts_with('=')) {
      skip_any(header, "= \t");
      std::string value = take_parameter_value(header);
      if (!challenges.empty()) challenges.back().parameters.emplace_back(word, std::move(value));
      skip_any(header, " \t");
    } else if (after_comma) {
      challenges.push_back({std::string(word), {}});
    }
    after_comma = header.starts_with(',');
  }
  return challenges;
}

BearerChallenge BearerChallenge::of(const Pairs& headers) {
  BearerChallenge bearer;
  for (const auto& [name, value] : headers) {
    if (equal_ignoring_case(name, "DPoP-Nonce")) bearer.dpop_nonce = value;
    if (!equal_ignoring_case(name, "WWW-Authenticate")) continue;
    std::vector<SchemeChallenge> challenges = parse_challenges(value);
    if (challenges.empty()) challenges = parse_challenges("Bearer " + value);  // parameters with no scheme
    for (const SchemeChallenge& challenge : challenges) merge_challenge(bearer, challenge);
  }
  return bearer;
}

}  // namespace tenon::oauth
