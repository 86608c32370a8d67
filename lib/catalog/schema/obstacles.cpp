// The TypeScript SDK 1.x compiles every output schema of a list with Ajv, as draft 7, and loses the list if one fails.
#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tenon/json/coerce.hpp>
#include <tenon/schema.hpp>
#include <tenon/text.hpp>
#include <vector>

#include "base/strings.hpp"
#include "catalog/schema/document.hpp"
#include "catalog/schema/keywords.hpp"
#include "catalog/schema/pattern.hpp"

namespace tenon {
namespace schema {
namespace {

using json::Edit;
using json::View;

bool is_anchor_name(std::string_view name) {
  const auto is_plain = [](char c) { return is_ascii_alnum(c) || c == '_' || c == '.' || c == '-'; };
  return !name.empty() && name.find_first_of("0123456789.-") != 0 && std::ranges::all_of(name, is_plain);
}

/// Ajv parses some other forms of `$id`, such as URNs, and refuses those that it finds malformed.
bool is_plain_id(std::string_view id) {
  if (id.ends_with('#')) id.remove_suffix(1);
  if (id.starts_with("https://") || id.starts_with("http://")) id.remove_prefix(id.find('/') + 2);
  const auto is_plain = [](char c) { return is_ascii_alnum(c) || contains(std::string_view("/._~-"), c); };
  return !id.empty() && is_ascii_alnum(id[0]) && !id.starts_with("json-schema.org") &&
         std::ranges::all_of(id, is_plain);
}

class ObstacleFinder {
 public:
  explicit ObstacleFinder(View root) : root_(root), document_(root) {}

  std::optional<std::string> find() {
    visit(root_);
    while (!targets_.empty() && !found_) {
      const View target = targets_.back();
      targets_.pop_back();
      // One that lies in an unknown keyword has not been seen, nor repaired.
      if (!visited_.contains(target.raw().data()) && repair_schema(target).changes())
        return "a `$ref` leads to a malformed schema";
      if (loops(target, 0)) return "a `$ref` leads back to itself";
      visit(target);
    }
    return found_;
  }

 private:
  void visit(View schema) {
    if (!visited_.insert(schema.raw().data()).second) return;
    schema.each_member([&](View keyword, View value) {
      if (!found_ && !is_understood(schema, keyword.text(), value))
        found_ = "validators fail on its `" + keyword.text() + "`: " + excerpt(value.raw(), 80);
      edit_subschemas(keyword, value, [&](View inner) {
        visit(inner);
        return Edit();
      });
    });
  }

  bool is_understood(View schema, const std::string& keyword, View value) {
    if (keyword == "$ref") return targets_.emplace_back(document_.resolve(value.text())).exists();
    if (keyword == "pattern") return is_javascript_pattern(value.text());
    if (keyword == "patternProperties")
      return std::ranges::all_of(document_.parts_of(value), [](auto& one) { return is_javascript_pattern(one.first); });
    if (keyword == "$anchor" || keyword == "$dynamicAnchor")
      return is_anchor_name(value.text()) && anchors_.insert('#' + value.text()).second;
    if (keyword == "$id") {
      if (schema.raw().data() == root_.raw().data()) return is_plain_id(value.text());
      return value.text().starts_with("#/") && anchors_.insert(value.text()).second;
    }
    if (keyword == "nullable") {
      const View type = document_.part(schema, "type");
      return type && (value.flag() || !(type.is("null") || contains(type.texts(), "null")));
    }
    if (keyword == "prefixItems") {  // draft 7 applies `items` to these too
      const View rest = document_.part(schema, "items");
      return !rest || rest.flag() || json::is_empty_container(rest);
    }
    const bool is_format_bound = keyword.starts_with("format") && keyword.ends_with("imum");
    return keyword != "id" && keyword != "$async" && !is_format_bound;
  }

  /// Whether validation could come back to this schema without having moved into the value.
  bool loops(View schema, int depth) {
    constexpr int deepest = 64;
    if (!schema.is_object()) return false;
    const auto [verdict, is_new] = loops_.try_emplace(schema.raw().data(), true);
    if (!is_new || depth > deepest) return verdict->second;
    std::vector<View> next{document_.resolve(document_.part(schema, "$ref").text())};
    for (const char* keyword : {"not", "if", "then", "else"}) next.push_back(document_.part(schema, keyword));
    for (const char* keyword : {"allOf", "anyOf", "oneOf", "dependencies"}) {
      for (const auto& [name, inner] : document_.parts_of(document_.part(schema, keyword))) next.push_back(inner);
    }
    verdict->second = std::ranges::any_of(next, [&](View inner) { return loops(inner, depth + 1); });
    return verdict->second;
  }

  View root_;
  Document document_;
  std::optional<std::string> found_;
  std::vector<View> targets_;  ///< Of references, still to be examined.
  std::set<const char*> visited_;
  std::map<const char*, bool> loops_;
  std::set<std::string> anchors_;
};

}  // namespace
}  // namespace schema

std::optional<std::string> obstacle_to_validation(json::View schema) { return schema::ObstacleFinder(schema).find(); }

}  // namespace tenon
