// The parser for TOML config files. This is the only file that uses toml++.
#include <toml++/toml.h>

#include <sstream>

#include "base/strings.hpp"
#include "config/source.hpp"

namespace tenon::config {
namespace {

/// Where the part of a dotted key that follows the dot at `at` ends, with the blanks around it.
size_t end_of_key_part(std::string_view text, size_t at) {
  at = text.find_first_not_of(" \t", at + 1);
  if (at == std::string_view::npos) return at;
  const size_t start = at;
  if (const char quote = text[at]; quote == '"' || quote == '\'') {
    for (++at; at < text.size() && text[at] != quote && text[at] != '\n'; ++at)
      at += quote == '"' && text[at] == '\\' ? 1U : 0U;
    ++at;
  } else {
    while (at < text.size() && (is_ascii_alnum(text[at]) || text[at] == '_' || text[at] == '-')) ++at;
  }
  return at == start ? std::string_view::npos : text.find_first_not_of(" \t", at);
}

/// toml++ limits the nesting of brackets but not of dotted keys, whose tables it then walks by recursion.
void refuse_long_dotted_keys(const Source& source) {
  const std::string_view text = source.text;
  for (size_t first = text.find('.'); first != std::string_view::npos; first = text.find('.', first + 1)) {
    size_t parts = 0;
    for (size_t at = first; at < text.size() && text[at] == '.'; at = end_of_key_part(text, at)) {
      if (++parts > TreeBuilder::max_depth) TreeBuilder::fail_too_deep(source.at(first));
    }
  }
}

Location locate_region(const Source& source, const toml::source_region& region) {
  return {source.start.file, std::max<size_t>(1, region.begin.line), std::max<size_t>(1, region.begin.column)};
}

void add_toml(TreeBuilder& tree, const toml::node& node, const Source& source);

void add_toml_entries(TreeBuilder& tree, const toml::table& table, const Source& source) {
  std::vector<std::pair<const toml::key*, const toml::node*>> entries;
  for (const auto& [key, value] : table) entries.emplace_back(&key, &value);
  std::sort(entries.begin(), entries.end(),  // back into the order written
            [](const auto& a, const auto& b) { return a.first->source().begin < b.first->source().begin; });
  for (const auto& [key, value] : entries) {
    tree.add({Node::Kind::scalar, locate_region(source, key->source()), std::string(key->str()), true});
    add_toml(tree, *value, source);
  }
}

void add_toml(TreeBuilder& tree, const toml::node& node, const Source& source) {
  const Location where = locate_region(source, node.source());
  if (const auto* text = node.as_string()) return tree.add({Node::Kind::scalar, where, text->get(), true});
  if (node.is_value()) {
    std::ostringstream written;
    written << toml::toml_formatter(node, toml::format_flags::relaxed_float_precision);
    return tree.add({Node::Kind::scalar, where, written.str()});
  }
  tree.open(node.is_table() ? Node::Kind::map : Node::Kind::list, where);
  if (const toml::table* table = node.as_table()) add_toml_entries(tree, *table, source);
  if (const toml::array* list = node.as_array()) {
    for (const toml::node& item : *list) add_toml(tree, item, source);
  }
  tree.add(tree.close());
}

}  // namespace

Node parse_toml(const Source& source) {
  refuse_long_dotted_keys(source);
  TreeBuilder tree;
  try {
    add_toml(tree, toml::parse(source.text), source);
  } catch (const toml::parse_error& error) {
    // What follows "saw" is the file's own text, which may be a secret.
    const std::string_view cause = error.description();
    locate_region(source, error.source())
        .fail("invalid TOML: " + std::string(cause.substr(0, cause.find(", saw"))),
              "Check the quotes and brackets here.");
  }
  return tree.take_root();
}

}  // namespace tenon::config
