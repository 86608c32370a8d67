// Looking into another product's tree, and building one of Tenon's whose parts point back at it.
#pragma once

#include "config/node.hpp"

namespace tenon::config {

/// Products and people spell one key as `baseUrl`, `base_url` or `BASE-URL`. This gives `baseurl`.
std::string loose_key(std::string_view key);

/// Null if `map` has no such key, in any spelling.
const Entry* find_key(const Node& map, std::string_view key);

/// Follows keys with dots between them, which may also be one key. Null if one is missing.
const Entry* find_path(const Node& map, std::string_view path);

/// Whether it has a command or an address.
bool looks_like_server(const Node& node);

Node text_node(const Location& where, std::string text);
Node list_node(const Location& where, const std::vector<std::string>& texts);

/// Replaces any value that `map` has under exactly that key.
void put(Node& map, const std::string& key, Node value);

/// The map under `key`, made if need be.
Node& branch(Node& map, const std::string& key, const Location& where);

}  // namespace tenon::config
