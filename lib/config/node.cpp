#include "config/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <tenon/json.hpp>
#include <unordered_map>
#include <unordered_set>

#include "base/strings.hpp"
#include "config/source.hpp"

namespace tenon::config {
namespace {

constexpr std::string_view merge_key = "<<";

void append_node(std::string& out, const Node& node) {
  if (node.kind == Node::Kind::null) {
    out += "null";
  } else if (node.kind == Node::Kind::scalar) {
    const std::string word = ascii_lower(node.text);
    if (!node.quoted && (word == "true" || word == "false")) {
      out += word;
    } else if (!node.quoted && json::View(node.text).is_number() && json::is_valid(node.text)) {
      out += node.text;
    } else {
      json::append_quoted(out, node.text);
    }
  } else {
    const bool is_list = node.kind == Node::Kind::list;
    out += is_list ? '[' : '{';
    for (const Node& item : node.items) {
      append_node(out, item);
      out += ',';
    }
    for (const Entry& entry : node.entries) {
      json::append_quoted(out, entry.key);
      out += ':';
      append_node(out, entry.value);
      out += ',';
    }
    if (out.back() == ',') out.pop_back();
    out += is_list ? ']' : '}';
  }
}

/// Replaces `<<` by the entries that it brings. The map's own keys win, then the earlier source.
void apply_merge_key(Node& map, std::unordered_set<std::string>& keys) {
  std::vector<Entry> merged;
  for (Entry& entry : map.entries) {
    if (entry.key != merge_key) {
      merged.push_back(std::move(entry));
      continue;
    }
    Node& value = entry.value;
    for (Node& source : value.kind == Node::Kind::list ? std::span(value.items) : std::span(&value, 1)) {
      if (source.kind != Node::Kind::map) entry.where.fail("'<<' takes a map, or a list of maps");
      for (Entry& brought : source.entries) {
        if (keys.insert(brought.key).second) merged.push_back(std::move(brought));
      }
    }
  }
  map.entries = std::move(merged);
}

void keep_last_values(Node& map) {
  std::unordered_map<std::string, size_t> places;
  std::vector<Entry> kept;
  for (Entry& entry : map.entries) {
    const auto [place, is_new] = places.try_emplace(entry.key, kept.size());
    (is_new ? kept.emplace_back() : kept[place->second]) = std::move(entry);
  }
  map.entries = std::move(kept);
}

}  // namespace

Location Location::after(std::string_view text) const {
  const size_t last_break = text.rfind('\n');
  if (last_break == std::string_view::npos) return {file, line, column + text.size()};
  return {file, line + static_cast<size_t>(std::count(text.begin(), text.end(), '\n')), text.size() - last_break};
}

std::string Location::format_message(std::string_view message) const {
  return fmt::format("{}:{}:{}: {}", file ? *file : "", line, column, message);
}

void Location::fail(std::string_view cause, std::string hint, Status status) const {
  throw Error(status, format_message(cause), std::move(hint)).at(Stage::config);
}

std::string to_json(const Node& node) {
  std::string out;
  append_node(out, node);
  return out;
}

std::string shown_key(std::string_view key) {
  constexpr size_t longest = 64;
  size_t length = 0;
  for (; length < key.size(); ++length) {
    const auto c = static_cast<unsigned char>(key[length]);
    const bool continues_character = (c & 0xc0U) == 0x80U;
    if (c <= ' ' || c == ':' || c == '=' || (length >= longest && !continues_character)) break;
  }
  return fmt::format("'{}{}'", key.substr(0, length), length < key.size() ? "..." : "");
}

void TreeBuilder::fail_too_deep(const Location& where) {
  where.fail(fmt::format("lists and maps are nested more than {} deep", max_depth), "Flatten this value.",
             Status::too_large);
}

void TreeBuilder::open(Node::Kind kind, Location where) {
  if (depth() == max_depth) fail_too_deep(where);
  open_.push_back({Node{kind, std::move(where)}});
}

Node TreeBuilder::close() {
  Frame frame = std::move(open_.back());
  open_.pop_back();
  if (repeated_ == RepeatedKey::replaces) keep_last_values(frame.node);
  std::unordered_set<std::string> keys;
  for (const Entry& entry : frame.node.entries) {
    if (!keys.insert(entry.key).second) {
      entry.where.fail(fmt::format("the key {} is given twice", shown_key(entry.key)), "Remove or rename one.");
    }
  }
  if (frame.merges) apply_merge_key(frame.node, keys);
  return std::move(frame.node);
}

bool TreeBuilder::expects_key() const {
  return !open_.empty() && open_.back().node.kind == Node::Kind::map && !open_.back().has_key;
}

void TreeBuilder::add(Node node) {
  require_utf8(node.text, node.where);
  if (open_.empty()) {
    root_ = std::move(node);
    return;
  }
  Frame& frame = open_.back();
  if (frame.node.kind == Node::Kind::list) {
    frame.node.items.push_back(std::move(node));
  } else if (frame.has_key) {
    Entry& entry = frame.node.entries.back();
    if (node.kind == Node::Kind::null && node.text.empty()) node.where = entry.where;
    entry.value = std::move(node);
    frame.has_key = false;
  } else if (node.kind == Node::Kind::list || node.kind == Node::Kind::map) {
    node.where.fail("a key must be text", "Put quotes around text that starts with { or [.");
  } else {
    frame.merges = frame.merges || (node.text == merge_key && !node.quoted);
    frame.node.entries.push_back({std::move(node.text), std::move(node.where), {}});
    frame.has_key = true;
  }
}

}  // namespace tenon::config
