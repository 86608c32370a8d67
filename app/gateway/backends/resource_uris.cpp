#include "gateway/backends/resource_uris.hpp"

#include <fmt/format.h>

#include <tenon/mcp/apps.hpp>
#include <tenon/percent_encoding.hpp>

#include "gateway/errors.hpp"

namespace tenon::gateway {
namespace {

constexpr std::string_view uri_scheme = "tenon://";

bool is_unreserved(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' || c == '.' ||
         c == '_' || c == '~';
}

std::string with_member(json::View object, std::string_view key, const std::string& value) {
  return json::Object().add(key, json::View(value)).add_members(object, {key}).take();
}

template <class Rewrite>
std::string with_each_item(json::View object, std::string_view key, Rewrite rewrite) {
  json::Array items;
  object[key].each_item([&](json::View item) {
    const std::string rewritten = rewrite(item);
    items.add(json::View(rewritten));
  });
  return with_member(object, key, items.take());
}

}  // namespace

Error unknown_resource(const std::string& uri) {
  return rpc_error(mcp::code::resource_not_found, "Resource not found: " + shown(uri), 0,
                   json::Object().add("uri", uri).view());
}

std::string ResourceUris::public_uri(std::string_view server, std::string_view uri) const {
  if (!passthrough_.empty()) return std::string(uri);
  const bool is_page = uri.starts_with(mcp::apps::uri_scheme);
  if (is_page) uri.remove_prefix(mcp::apps::uri_scheme.size());
  std::string text(is_page ? mcp::apps::uri_scheme : uri_scheme);
  for (const char c : server)
    text += is_unreserved(c) ? std::string(1, c) : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  return text.append(1, '/').append(uri);
}

ResourceUris::Place ResourceUris::locate(const std::string& uri) const {
  if (!passthrough_.empty()) return {passthrough_, uri};
  const bool is_page = uri.starts_with(mcp::apps::uri_scheme);
  const std::string scheme(is_page ? mcp::apps::uri_scheme : uri_scheme);
  const size_t slash = uri.find('/', scheme.size());
  if (!uri.starts_with(scheme) || slash == std::string::npos || slash == scheme.size()) throw unknown_resource(uri);
  return {percent_decoded(uri.substr(scheme.size(), slash - scheme.size())),
          (is_page ? scheme : "") + uri.substr(slash + 1)};
}

std::string ResourceUris::with_public_uri(std::string_view server, json::View object, std::string_view key) const {
  if (!object[key].is_string()) return std::string(object.raw());
  return with_member(object, key, json::quote(public_uri(server, object[key].text())));
}

std::string ResourceUris::public_block(std::string_view server, json::View block, const IsServed& is_served) const {
  if (block["type"].is("resource_link") && (!is_served || is_served(block["uri"].text())))
    return with_public_uri(server, block);
  if (block["type"].is("resource") && block["resource"])
    return with_member(block, "resource", with_public_uri(server, block["resource"]));
  return std::string(block.raw());
}

std::string ResourceUris::with_public_uris(std::string_view server, std::string result,
                                           const IsServed& is_served) const {
  // The key may also be spelled with escapes.
  if (result.find("\"uri\"") == std::string::npos && result.find("\\u00") == std::string::npos) return result;
  const json::View view(result);
  if (view["content"].is_array())
    return with_each_item(view, "content", [&](json::View block) { return public_block(server, block, is_served); });
  if (view["contents"].is_array())
    return with_each_item(view, "contents", [&](json::View item) { return with_public_uri(server, item); });
  if (!view["messages"].is_array()) return result;
  return with_each_item(view, "messages", [&](json::View message) {
    return message["content"] ? with_member(message, "content", public_block(server, message["content"], is_served))
                              : std::string(message.raw());
  });
}

}  // namespace tenon::gateway
