#include <fmt/core.h>

#include <array>
#include <set>
#include <tenon/providers.hpp>

#include "support/strings.hpp"

namespace tenon {
namespace {

constexpr size_t longest_provider_name = 64;
constexpr std::array<std::string_view, 3> combinators{"allOf", "anyOf", "oneOf"};

/// OpenAI refuses an array that does not say what it holds, at any depth.
std::string with_array_items(json::View schema) {
  static constexpr std::array<std::string_view, 4> maps{"properties", "patternProperties", "$defs", "definitions"};
  static constexpr std::array<std::string_view, 6> nested{"items", "prefixItems", "additionalProperties",
                                                          "allOf", "anyOf",       "oneOf"};
  const auto mended = [](json::View value, auto mend) {
    json::Object object;
    for (const auto& [name, member] : value.members()) {
      const std::string text = mend(name, member);
      object.add(name, json::View(text));
    }
    return object;
  };
  if (schema.is_array()) {
    std::vector<std::string> items;
    schema.each_item([&](json::View item) { items.push_back(with_array_items(item)); });
    return '[' + joined(items, ",") + ']';
  }
  if (!schema.is_object()) return std::string(schema.raw());
  json::Object whole = mended(schema, [&](const std::string& keyword, json::View value) {
    if (contains(maps, keyword))
      return mended(value, [](const std::string&, json::View inner) { return with_array_items(inner); }).take();
    return contains(nested, keyword) ? with_array_items(value) : std::string(value.raw());
  });
  const bool is_array = schema["type"].is("array") || contains(schema["type"].texts(), "array");
  return whole.add_if(is_array && !schema["items"].exists(), "items", json::Object()).take();
}

/// A schema whose root is a plain object, which is all that any provider takes there.
class PlainRoot {
 public:
  PlainRoot(json::View schema, Provider provider) : schema_(schema), provider_(provider) {
    hoist(schema, true, 0);
    std::erase_if(required_, [&](const std::string& name) { return !names_.contains(name); });
  }

  std::string text() const {
    static constexpr std::array<std::string_view, 5> refused{"allOf", "anyOf", "oneOf", "enum", "not"};
    json::Object root;
    json::Object moved;
    root.add("type", "object").add("properties", properties_).add_if(!required_.empty(), "required", required_);
    for (const auto& [keyword, value] : schema_.members()) {
      if (contains(refused, keyword)) {
        moved.add(keyword, value);
      } else if (!is_replaced(keyword)) {
        root.add(keyword, value);
      }
    }
    moved.add_if(!oddly_named_.empty(), "properties", oddly_named_);
    std::string description = schema_["description"].text();
    if (!moved.empty())
      description += fmt::format("{}The arguments must also match: {}", description.empty() ? "" : "\n", moved.raw());
    return with_array_items(root.add_if(!description.empty(), "description", description).view());
  }

 private:
  bool is_replaced(const std::string& keyword) const {
    static constexpr std::array<std::string_view, 6> rewritten{"type",        "properties", "required",
                                                               "description", "$schema",    "$ref"};
    return contains(rewritten, keyword) || (keyword == "additionalProperties" && !oddly_named_.empty());
  }

  bool takes_name(const std::string& name) const {
    const auto is_plain = [](char c) { return is_ascii_alnum(c) || c == '_' || c == '.' || c == '-'; };
    return provider_ != Provider::anthropic ||
           (!name.empty() && name.size() <= longest_provider_name && std::all_of(name.begin(), name.end(), is_plain));
  }

  /// Gathers the properties of a branch. Its `required` counts only if the branch always applies.
  void hoist(json::View branch, bool always, int depth) {
    constexpr int deepest = 8;
    constexpr size_t most_references = 64;  // each costs a pass over the schema
    for (const auto& [name, property] : branch["properties"].members()) {
      if (names_.insert(name).second) (takes_name(name) ? properties_ : oddly_named_).add(name, property);
    }
    for (const std::string& name : always ? branch["required"].texts() : std::vector<std::string>()) {
      if (takes_name(name) && required_names_.insert(name).second) required_.push_back(name);
    }
    if (depth == deepest) return;
    if (const std::string reference = branch["$ref"].text();
        reference.starts_with("#/") && followed_.size() < most_references && followed_.insert(reference).second) {
      const size_t slash = reference.rfind('/');
      if (slash > 1) hoist(schema_[reference.substr(2, slash - 2)][reference.substr(slash + 1)], always, depth + 1);
    }
    for (const std::string_view keyword : combinators) {
      branch[keyword].each_item([&](json::View inner) { hoist(inner, always && keyword == "allOf", depth + 1); });
    }
  }

  json::View schema_;
  Provider provider_;
  json::Object properties_;
  json::Object oddly_named_;
  std::vector<std::string> required_;
  std::set<std::string> names_, required_names_, followed_;
};

json::Object definition_for(const Tool& tool, const std::string& name, Provider provider) {
  const std::string schema = PlainRoot(tool.input_schema(), provider).text();
  std::string description = tool.description();
  if (description.empty()) description = json::View(tool.definition)["title"].text(name);
  json::Object definition;
  definition.add("name", name).add("description", description);
  switch (provider) {
    case Provider::anthropic: return definition.add("input_schema", json::View(schema));
    // Gemini's older `parameters` takes only a part of OpenAPI 3.0, which would lose much.
    case Provider::gemini: return definition.add("parametersJsonSchema", json::View(schema));
    default:
      return json::Object().add("type", "function").add("function", definition.add("parameters", json::View(schema)));
  }
}

}  // namespace

ToolDefinitions tool_definitions(std::span<const Tool> tools, Provider provider) {
  ToolDefinitions made;
  json::Array definitions;
  std::set<std::string> names;
  for (const Tool& tool : tools) {
    const bool needs_underscore = provider == Provider::gemini && tool.wire_name.find_first_of("0123456789-") == 0;
    const std::string name = (needs_underscore ? "_" : "") + tool.wire_name;
    if (name.empty() || name.size() > longest_provider_name || !names.insert(name).second) {
      made.warnings.push_back(
          fmt::format("{} is left out: its name is taken, or too long for this provider", tool.id()));
    } else {
      definitions.add(definition_for(tool, name, provider));
    }
  }
  const bool is_wrapped = provider == Provider::gemini && !definitions.empty();
  made.json = is_wrapped ? json::Array().add(json::Object().add("functionDeclarations", definitions)).take()
                         : definitions.take();
  return made;
}

}  // namespace tenon
