// Other products' OAuth settings.
#include <array>
#include <tenon/url.hpp>

#include "config/dialects/translation.hpp"
#include "config/dialects/tree.hpp"
#include "config/values.hpp"

namespace tenon::config {
namespace {

constexpr auto oauth_names = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"clientid", "client_id"},
    {"clientsecret", "client_secret"},
    {"scope", "scopes"},
    {"scopes", "scopes"},
    {"resource", "resource"},
    {"audience", "audience"},
    {"callbackport", "callback_port"},
    {"tokenendpointauthmethod", "token_endpoint_auth_method"},
});

Node& oauth_of(Node& server, const Location& where) {
  Node& auth = branch(server, "auth", where);
  auth.kind = Node::Kind::map;
  put(auth, "scheme", text_node(where, "oauth"));
  return auth;
}

bool take_redirect_address(Node& server, const Entry& setting) {
  const Url url = Url::parse(as_text(setting));
  if (url.scheme != "http" || (url.host != "localhost" && url.host != "127.0.0.1" && url.host != "::1")) return false;
  Node& auth = oauth_of(server, setting.where);
  put(auth, "callback_host", text_node(setting.where, url.host));
  put(auth, "callback_port", {Node::Kind::scalar, setting.where, std::to_string(url.port)});
  put(auth, "callback_path", text_node(setting.where, url.target));
  return true;
}

}  // namespace

bool translate_oauth_setting(Node& server, std::string_view loose_name, const Entry& setting, const Foreign& from) {
  if (loose_name == "redirecturi" || loose_name == "redirecturl" || loose_name == "callbackurl")
    return take_redirect_address(server, setting);
  Node value = setting.value;
  if (loose_name == "clientsecretenv") {
    loose_name = "clientsecret";
    value.text = "${" + as_text(setting) + '}';
  } else if (loose_name == "audiences" && value.items.size() == 1) {
    loose_name = "audience";
    value = setting.value.items.front();
  } else if (value.quoted) {
    value.text = translate_text(value.text, setting, from);
  }
  const auto* const known = std::ranges::find(oauth_names, loose_name, [](const auto& pair) { return pair.first; });
  if (known == oauth_names.end()) return false;
  Node& auth = oauth_of(server, setting.where);
  put(auth, std::string(known->second), std::move(value));
  // A provider compares the whole address, and this one's was registered by name.
  if (loose_name == "callbackport" && from.dialect.name == "claude-code")
    put(auth, "callback_host", text_node(setting.where, "localhost"));
  return true;
}

}  // namespace tenon::config
