#include "refusals.hpp"

#include <Poco/String.h>

#include <algorithm>
#include <initializer_list>

namespace tenon::oauth {
namespace {

bool mentions(const std::string& text, std::initializer_list<std::string_view> words) {
  const std::string lower = Poco::toLower(text);
  return std::ranges::any_of(words, [&](std::string_view word) { return lower.find(word) != std::string::npos; });
}

bool is_temporary_refusal(const Reply& reply) {
  const int status = reply.status;
  if (status >= 500 || status == 408 || status == 425 || status == 429) return true;
  // A page comes from a firewall or a captive portal, which knows nothing of the token.
  if (!reply.is_json) return (status != 400 && status != 401) || Poco::trimLeft(reply.body).starts_with('<');
  if (reply.ok() && reply.error().empty()) return true;
  return mentions(reply.error(), {"temporar", "unavailable", "server_error", "internal", "fatal_error", "timeout",
                                  "slow_down", "ratelimit", "rate_limit", "too_many"});
}

}  // namespace

bool refuses_the_client(const Reply& reply) {
  if (reply.status >= 500 || reply.error() == "invalid_grant") return false;
  // Atlassian says `unauthorized_client` of a dead refresh token.
  if (mentions(reply.error(), {"client"})) return !mentions(reply.description(), {"refresh"});
  return !reply.ok() && mentions(reply.description(), {"client_id", "client id", "client_secret", "client secret"});
}

RefreshRefusal judge_refresh_refusal(const Reply& reply, const Client& client) {
  if (is_temporary_refusal(reply)) return RefreshRefusal::temporary;
  if (mentions(reply.error(), {"invalid_target", "invalid_scope", "dpop"})) return RefreshRefusal::settings;
  if (refuses_the_client(reply)) return client.is_dynamic ? RefreshRefusal::dead_client : RefreshRefusal::settings;
  const bool blames_token = mentions(reply.error() + ' ' + reply.description(), {"grant", "token"});
  return blames_token ? RefreshRefusal::dead_token : RefreshRefusal::dead_client;
}

}  // namespace tenon::oauth
