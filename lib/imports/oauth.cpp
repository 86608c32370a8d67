// Translates other products' OAuth settings.
#include <array>
#include <tenon/url.hpp>

#include "config/tree.hpp"
#include "config/values.hpp"
#include "imports/translation.hpp"

namespace tenon::config {
namespace {

constexpr auto oauth_names = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"clientid", "client_id"},
    {"clientsecret", "client_secret"},
    {"scope", "scopes"},
    {"scopes", "scopes"},
    {"resource", "resource"},
    {"audience", "audience"},
    {"issuer", "issuer"},
    {"callbackport", "callback_port"},
    {"tokenendpointauthmethod", "token_endpoint_auth_method"},
});

/// A ProductCallback is the OAuth redirect address that a product uses unless its file sets another.
struct ProductCallback {
  std::string_view product;
  std::string_view host;
  std::string_view port;  ///< Empty for any.
  std::string_view path;
};

constexpr auto product_callbacks = std::to_array<ProductCallback>({
    {"claude-code", "localhost", "", "/callback"},
    {"cline", "127.0.0.1", "1456", "/mcp/oauth/callback"},
    {"gemini", "localhost", "", "/oauth/callback"},
    {"opencode", "127.0.0.1", "19876", "/mcp/oauth/callback"},
    {"vscode", "127.0.0.1", "33418", "/"},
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

/// Cline's `oauthClient`.
bool take_client_block(Node& server, const Entry& block, const ImportedFile& from) {
  bool has_any = false;
  for (const Entry& setting : block.value.entries)
    has_any = translate_oauth_setting(server, loose_key(setting.key), setting, from) || has_any;
  return has_any;
}

}  // namespace

bool translate_oauth_setting(Node& server, std::string_view loose_name, const Entry& setting,
                             const ImportedFile& from) {
  if (loose_name == "redirecturi" || loose_name == "redirecturl" || loose_name == "callbackurl")
    return take_redirect_address(server, setting);
  if (loose_name == "client") return take_client_block(server, setting, from);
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

void add_product_callback(Node& server, const ImportedFile& from) {
  const Entry* const block = find_key(server, "auth");
  const Entry* const client = block ? find_key(block->value, "client_id") : nullptr;
  const auto* const callback = std::ranges::find(product_callbacks, from.dialect.name, &ProductCallback::product);
  if (!client || callback == product_callbacks.end()) return;

  const Location where = client->where;
  Node& auth = oauth_of(server, where);
  std::vector<std::string> implied;
  const auto imply = [&](const std::string& part, std::string_view value, std::string_view tenons_own) {
    if (value == tenons_own || find_key(auth, "callback_" + part)) return;
    put(auth, "callback_" + part, {Node::Kind::scalar, where, std::string(value)});
    implied.push_back(part);
  };
  imply("host", callback->host, "127.0.0.1");
  imply("port", callback->port, "");
  imply("path", callback->path, "/callback");
  if (!implied.empty()) put(auth, "implied_callback", list_node(where, implied));
}

}  // namespace tenon::config
