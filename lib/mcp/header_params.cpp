#include <fmt/core.h>

#include <array>
#include <cmath>
#include <set>
#include <tenon/http_syntax.hpp>
#include <tenon/mcp/header_params.hpp>

#include "base/strings.hpp"

namespace tenon::mcp {
namespace {

constexpr std::string_view header_annotation = "x-mcp-header";

bool is_header_type(json::View type) {
  static constexpr std::array<std::string_view, 3> allowed{"string", "integer", "boolean"};
  std::vector<std::string> names = type.is_array() ? type.texts() : std::vector{type.text()};
  std::erase(names, "null");
  return !names.empty() &&
         std::all_of(names.begin(), names.end(), [](const std::string& name) { return contains(allowed, name); });
}

/// A walk over an input schema that collects and checks its `x-mcp-header` annotations.
class AnnotationFinder {
 public:
  std::vector<HeaderParam> found;

  /// `reachable`: only `properties` lie between the root and `schema`.
  void visit(json::View schema, bool reachable) {
    static constexpr std::array<std::string_view, 4> data{"default", "const", "enum", "examples"};
    static constexpr std::array<std::string_view, 7> keyed_by_name{
        "properties", "patternProperties", "dependentSchemas", "dependentRequired", "dependencies",
        "$defs",      "definitions"};

    if (schema.raw().find(header_annotation) == std::string_view::npos) return;
    schema.each_item([&](json::View item) { visit(item, false); });
    for (const auto& [keyword, value] : schema.members()) {
      if (keyword == header_annotation) {
        take(value, schema["type"], reachable);
      } else if (contains(keyed_by_name, keyword)) {
        for (const auto& [name, inner] : value.members()) {
          path_.push_back(name);
          visit(inner, reachable && keyword == "properties");
          path_.pop_back();
        }
      } else if (!contains(data, keyword)) {
        visit(value, false);
      }
    }
  }

 private:
  void take(json::View annotation, json::View type, bool reachable) {
    const std::string name = annotation.text();
    const auto refuse = [&](std::string_view why) {
      return Error(Status::protocol,
                   fmt::format("its {} {} {}", header_annotation, excerpt(annotation.raw(), 80), why));
    };
    if (!is_http_token(name)) throw refuse("is no header name");
    if (!reachable || path_.empty()) throw refuse("is not on a plain property");
    if (!is_header_type(type)) throw refuse("is not on a string, integer or boolean");
    if (!names_.insert(ascii_lower(name)).second) throw refuse("comes twice");
    found.push_back({name, path_});
  }

  std::vector<std::string> path_;
  std::set<std::string> names_;
};

}  // namespace

std::vector<HeaderParam> header_params_of(json::View input_schema) {
  AnnotationFinder finder;
  finder.visit(input_schema, true);
  return std::move(finder.found);
}

Pairs header_values(const std::vector<HeaderParam>& params, json::View arguments) {
  constexpr double largest_safe_integer = 9007199254740991.0;
  Pairs values;
  for (const HeaderParam& param : params) {
    json::View value = arguments;
    for (const std::string& name : param.path) value = value[name];
    if (!value || value.is_object() || value.is_array()) continue;
    // 42.0 and 4.2e1 are integers too.
    const double number = value.number().value_or(0.5);
    const bool is_whole = std::abs(number) <= largest_safe_integer && number == std::trunc(number);
    values.emplace_back(param.name, is_whole ? std::to_string(static_cast<int64_t>(number)) : value.text(value.raw()));
  }
  return values;
}

}  // namespace tenon::mcp
