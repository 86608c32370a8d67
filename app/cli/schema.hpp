// As much of JSON Schema as typing an argument and showing a signature take. Servers do the validating.
#pragma once

#include <string>
#include <tenon/json.hpp>
#include <vector>

namespace tenon::cli {

/// One kind of value that a schema allows.
struct Alternative {
  std::string type;     ///< A JSON Schema type. Empty for a constant, and when the schema doesn't say.
  json::View constant;  ///< From `enum` or `const`.
  json::View items;     ///< The schema of an array's items.
};

struct Parameter {
  std::string name;
  std::vector<json::View> schemas;  ///< Several, if several branches of the input schema have it.
  bool required = false;
};

/// A tool's input schema, whose text must outlive this. It follows anyOf, oneOf, allOf and local $ref,
/// with bounded effort: what lies beyond counts as untyped.
class InputSchema {
 public:
  explicit InputSchema(json::View root);

  const std::vector<Parameter>& parameters() const { return parameters_; }

  /// What the argument of this name may be. Never empty.
  std::vector<Alternative> alternatives(std::string_view name) const;
  std::vector<Alternative> alternatives(const std::vector<json::View>& schemas) const;

  /// As in `string[] | null` and `"asc" | "desc"`.
  std::string describe(const std::vector<Alternative>& alternatives, int depth = 0) const;

 private:
  json::View resolve(json::View reference) const;
  void collect(json::View schema, std::vector<Alternative>& found, int& steps_left) const;

  json::View root_;
  std::vector<Parameter> parameters_;
};

}  // namespace tenon::cli
