#include "catalog/schema/for_models.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <tenon/schema.hpp>
#include <vector>

#include "base/strings.hpp"
#include "catalog/schema/document.hpp"
#include "catalog/schema/keywords.hpp"

namespace tenon {
namespace schema {
namespace {

using json::Edit;
using json::View;

constexpr std::array<std::string_view, 3> combinators{"allOf", "anyOf", "oneOf"};
constexpr std::array<std::string_view, 6> refused_in_root{"allOf", "anyOf", "oneOf", "enum", "const", "not"};

bool is_plain_name(std::string_view name) {
  constexpr size_t longest = 64;
  const auto is_plain = [](char c) { return is_ascii_alnum(c) || c == '_' || c == '.' || c == '-'; };
  return !name.empty() && name.size() <= longest && std::all_of(name.begin(), name.end(), is_plain);
}

/// Anthropic takes only 2020-12's tuples, and OpenAI only an array with a schema in `items`.
Edit adapt_array(View schema) {
  const View items = schema["items"];
  if (items.is_object()) return {};
  const View tuple = items.is_array() ? items : schema["prefixItems"];
  const View rest = items.is_array() ? schema["additionalItems"] : items;
  json::Object adapted;
  adapted.add_members(schema, {"items", "prefixItems", "additionalItems", "maxItems"}).add("prefixItems", tuple);
  const size_t length = tuple.items().size();
  const View most = schema["maxItems"];
  if (!rest.flag(true) && !(most && most.number() <= static_cast<double>(length))) {
    adapted.add("maxItems", length);
  } else {
    adapted.add("maxItems", most);
  }
  return Edit::to(adapted.add("items", rest.is_object() ? rest : View("{}")).take());
}

/// Adapts the keywords of the schema and of all schemas inside it.
Edit adapt_keywords(View schema) {
  const auto adapt_property = [](View, View property) {
    if (!property.is_bool()) return adapt_keywords(property);
    return property.flag() ? Edit::to("{}") : Edit::to(R"({"not":{}})");
  };
  bool is_array = false;
  Edit edit = json::edit_members(schema, [&](View keyword, View value) {
    if (keyword.is("type")) is_array = is_array || value.is("array") || contains(value.texts(), "array");
    if (keyword.is("items")) is_array = true;
    if (keyword.is("properties")) return json::edit_members(value, adapt_property);
    // 2020-12 allows no fragment there.
    if (keyword.is("$id") && value.raw().find('#') < value.raw().size() - 2) return Edit::remove();
    return edit_subschemas(keyword, value, adapt_keywords);
  });
  if (!is_array) return edit;
  return std::move(edit).then(schema, adapt_array);
}

bool has_plain_root(View schema, ModelRules rules) {
  bool is_plain = true;
  bool is_object = false;
  schema.each_member([&](View keyword, View value) {
    if (keyword.is("type")) is_object = value.is("object");
    if (keyword.is("$ref") || contains(refused_in_root, keyword.text())) is_plain = false;
    if (keyword.is("properties") && rules.needs_plain_names)
      value.each_member([&](View name, View) { is_plain = is_plain && is_plain_name(name.text()); });
  });
  return is_object && is_plain;
}

/// A PlainRoot rebuilds a schema so that its root is a plain object, which is all that any provider accepts there.
class PlainRoot {
 public:
  PlainRoot(View schema, ModelRules rules) : schema_(schema), document_(schema), rules_(rules) {
    hoist(schema, true, 0);
    std::erase_if(required_, [&](const std::string& name) { return !properties_.contains(name); });
  }

  std::string text() const {
    json::Object properties;
    json::Object oddly_named;
    for (const std::string& name : order_) {
      const std::string property = properties_.at(name).text();
      (takes_name(name) ? properties : oddly_named).add(name, View(property));
    }
    json::Object root;
    json::Object moved;
    root.add("type", "object").add("properties", properties).add_if(!required_.empty(), "required", required_);
    for (const auto& [keyword, value] : schema_.members()) {
      if (contains(refused_in_root, keyword)) {
        moved.add(keyword, value);
      } else if (!is_rewritten(keyword) && (keyword != "additionalProperties" || oddly_named.empty())) {
        root.add(keyword, value);
      }
    }
    moved.add_if(!oddly_named.empty(), "properties", oddly_named)
        .add_if(!oddly_named_required_.empty(), "required", oddly_named_required_);
    std::string description = schema_["description"].text();
    if (!moved.empty())
      description += fmt::format("{}The arguments must also match: {}", description.empty() ? "" : "\n", moved.raw());
    return root.add_if(!description.empty(), "description", description).take();
  }

 private:
  struct Property {
    std::vector<View> forms;  ///< Branches may each have their own, as for the tag of a union.
    std::set<std::string_view> seen;
    bool is_final = false;  ///< A branch that always applies has set the form.

    void add(View form, bool always) {
      if (is_final) return;
      if (always) forms.clear();
      if (seen.insert(form.raw()).second || always) forms.push_back(form);
      is_final = always;
    }

    std::string text() const {
      return forms.size() == 1 ? std::string(forms.front().raw()) : json::Object().add("anyOf", forms).take();
    }
  };

  static bool is_rewritten(const std::string& keyword) {
    static constexpr std::array<std::string_view, 6> rewritten{"type",        "properties", "required",
                                                               "description", "$schema",    "$ref"};
    return contains(rewritten, keyword);
  }

  bool takes_name(const std::string& name) const { return !rules_.needs_plain_names || is_plain_name(name); }

  /// Gathers the properties of a branch. Its `required` counts only if the branch always applies.
  void hoist(View branch, bool always, int depth) {
    constexpr int deepest = 8;
    if (!branch.is_object() || depth > deepest || !hoisted_.insert(branch.raw().data()).second) return;
    for (const auto& [name, form] : branch["properties"].members()) {
      if (!properties_.contains(name)) order_.push_back(name);
      properties_[name].add(form, always);
    }
    for (const std::string& name : always ? branch["required"].texts() : std::vector<std::string>()) {
      if (required_names_.insert(name).second) (takes_name(name) ? required_ : oddly_named_required_).push_back(name);
    }
    hoist(document_.resolve(branch["$ref"].text()), always, depth + 1);
    for (const std::string_view keyword : combinators)
      branch[keyword].each_item([&](View inner) { hoist(inner, always && keyword == "allOf", depth + 1); });
  }

  View schema_;
  Document document_;
  ModelRules rules_;
  std::map<std::string, Property> properties_;
  std::vector<std::string> order_, required_, oddly_named_required_;
  std::set<std::string> required_names_;
  std::set<const char*> hoisted_;
};

bool mentions(View schema, std::string_view text) { return schema.raw().find(text) != std::string_view::npos; }

/// A ReferenceRepair inlines or removes each `$ref` that leads nowhere, such as one into a part that has moved.
/// Providers refuse such references.
class ReferenceRepair {
 public:
  ReferenceRepair(View before, View after)
      : before_(before), after_(after), has_names_(mentions(after, "\"$id\"") || mentions(after, "\"$anchor\"")) {}

  Edit apply(View schema) {
    View lost;
    Edit edit = json::edit_members(schema, [&](View keyword, View value) {
      if (!keyword.is("$ref")) return edit_subschemas(keyword, value, [&](View inner) { return apply(inner); });
      const std::string reference = value.text();
      if (is_pointer(reference) ? after_.resolve(reference).exists() : has_names_) return Edit();
      lost = before_.resolve(reference);
      return Edit::remove();
    });
    constexpr size_t longest_copy = 1024;  // so that many references can't make it much longer
    if (!lost.is_object() || lost.raw().size() > longest_copy || mentions(lost, "$ref")) return edit;
    const Edit copy = repair_schema(lost).then(lost, adapt_keywords);
    const View own = edit.view(schema);
    json::Object merged;
    for (const auto& [keyword, value] : copy.view(lost).members())
      merged.add_if(!own[keyword].exists(), keyword, value);
    return Edit::to(merged.add_members(own).take());
  }

 private:
  Document before_, after_;
  bool has_names_;  ///< It has an `$id` or `$anchor`, which a reference that is not a pointer may lead to.
};

}  // namespace

Edit for_models(View schema, ModelRules rules) {
  Edit repair = schema.is_object() ? repair_schema(schema) : Edit::to("{}");
  const View repaired = repair.view(schema);
  Edit edit;
  if (rules.always_rebuilds_root || !has_plain_root(repaired, rules)) {
    // A reference may have led into an unknown keyword, which was not repaired.
    edit = Edit::to(PlainRoot(repaired, rules).text()).then(repaired, repair_schema);
  }
  edit = std::move(edit).then(repaired, adapt_keywords).then(repaired, [&](View adapted) {
    return mentions(adapted, "\"$ref\"") ? ReferenceRepair(repaired, adapted).apply(adapted) : Edit();
  });
  if (!edit.changes()) return repair;
  // It is now 2020-12, which is what MCP assumes.
  return json::set_member(edit.view(repaired), "$schema", View());
}

}  // namespace schema

json::Edit adapt_schema_for_models(json::View schema, bool needs_plain_names) {
  return schema::for_models(schema, {.needs_plain_names = needs_plain_names});
}

}  // namespace tenon
