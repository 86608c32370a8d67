// A2A parts, in any dialect, as MCP content.
#pragma once

#include <string>
#include <tenon/json.hpp>

#include "route.hpp"

namespace tenon::a2a {

class Content {
 public:
  explicit Content(Dialect dialect) : wraps_data_(dialect == Dialect::rest_0_3) {}

  /// With `continues`, a text at the start of `parts` carries on the one that came last.
  void add_parts(json::View parts, bool continues = false);
  void add_text(std::string_view text);

  bool empty() const { return blocks_.empty() && open_text_.empty(); }

  /// The content blocks.
  const json::Array& finish();
  /// The value of each data part.
  const json::Array& data() const { return data_; }

 private:
  void add_part(json::View part);
  void close_text();

  bool wraps_data_;
  json::Array blocks_;
  json::Array data_;
  std::string open_text_;
};

/// The first of these members that is there.
json::View first_of(json::View object, std::initializer_list<std::string_view> names);

}  // namespace tenon::a2a
