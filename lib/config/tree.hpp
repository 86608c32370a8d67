// Helpers that search another product's config tree, and that build a Tenon tree whose locations point into that file.
#pragma once

#include "config/node.hpp"

namespace tenon::config {

/// Products and people spell one key as `baseUrl`, `base_url` or `BASE-URL`. This gives `baseurl`.
std::string loose_key(std::string_view key);

/// Finds a key in any spelling that loose_key() treats as equal. Returns null if `map` has none.
const Entry* find_key(const Node& map, std::string_view key);

/// Follows keys with dots between them, which may also be one key. Null if one is missing.
const Entry* find_path(const Node& map, std::string_view path);

/// Returns whether the node has a command or a URL.
bool looks_like_server(const Node& node);

Node text_node(const Location& where, std::string text);
Node list_node(const Location& where, const std::vector<std::string>& texts);

/// Sets `key`, replacing any value that `map` has under exactly that key.
void put(Node& map, const std::string& key, Node value);

/// Returns the map under `key`, and creates it if needed.
Node& branch(Node& map, const std::string& key, const Location& where);

}  // namespace tenon::config
