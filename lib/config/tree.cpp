#include "config/tree.hpp"

#include <array>

#include "base/strings.hpp"

namespace tenon::config {

std::string loose_key(std::string_view key) {
  std::string loose = ascii_lower(key);
  std::erase_if(loose, [](char c) { return c == '_' || c == '-'; });
  return loose;
}

const Entry* find_key(const Node& map, std::string_view key) {
  const std::string wanted = loose_key(key);
  const auto found = std::find_if(map.entries.begin(), map.entries.end(),
                                  [&](const Entry& entry) { return loose_key(entry.key) == wanted; });
  return found == map.entries.end() ? nullptr : &*found;
}

const Entry* find_path(const Node& map, std::string_view path) {
  const size_t dot = path.find('.');
  if (const Entry* whole = find_key(map, path); whole || dot == std::string_view::npos) return whole;
  const Entry* first = find_key(map, path.substr(0, dot));
  return first ? find_path(first->value, path.substr(dot + 1)) : nullptr;
}

bool looks_like_server(const Node& node) {
  static constexpr std::array<std::string_view, 5> keys{"command", "url", "httpurl", "serverurl", "baseurl"};
  if (const Entry* nested = find_key(node, "transport"); nested && looks_like_server(nested->value)) return true;
  return std::any_of(node.entries.begin(), node.entries.end(), [](const Entry& entry) {
    return contains(keys, loose_key(entry.key)) && entry.value.kind != Node::Kind::map;
  });
}

Node text_node(const Location& where, std::string text) { return {Node::Kind::scalar, where, std::move(text), true}; }

Node list_node(const Location& where, const std::vector<std::string>& texts) {
  Node list{Node::Kind::list, where};
  for (const std::string& text : texts) list.items.push_back(text_node(where, text));
  return list;
}

Node& branch(Node& map, const std::string& key, const Location& where) {
  const auto found =
      std::find_if(map.entries.begin(), map.entries.end(), [&](const Entry& entry) { return entry.key == key; });
  if (found != map.entries.end()) return found->value;
  return map.entries.emplace_back(Entry{key, where, {Node::Kind::map, where}}).value;
}

void put(Node& map, const std::string& key, Node value) {
  Node& place = branch(map, key, value.where);
  place = std::move(value);
}

}  // namespace tenon::config
