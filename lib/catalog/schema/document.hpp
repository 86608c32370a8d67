// Fast lookups in a JSON Schema.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <tenon/json.hpp>
#include <unordered_map>

namespace tenon::schema {

/// A Document is a whole schema, in which members can be looked up and references followed. It indexes each object and
/// array on first use, so that no lookup reads the text again.
class Document {
 public:
  using Parts = std::map<std::string, json::View, std::less<>>;

  explicit Document(json::View root) : root_(root) {}

  json::View root() const { return root_; }

  /// The members of an object in this document, or the items of an array under their positions.
  const Parts& parts_of(json::View container);

  json::View part(json::View container, std::string_view name);

  /// The schema that a `$ref` such as `#/$defs/a` points at. Missing for any other form.
  json::View resolve(std::string_view reference);

 private:
  json::View root_;
  std::unordered_map<const char*, Parts> index_;
};

inline bool is_pointer(std::string_view reference) { return reference == "#" || reference.starts_with("#/"); }

}  // namespace tenon::schema
