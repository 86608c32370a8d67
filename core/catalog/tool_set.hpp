#pragma once

#include <string_view>
#include <tenon/catalog.hpp>
#include <unordered_map>
#include <vector>

#include "catalog/pagination.hpp"
#include "support/time.hpp"

namespace tenon::catalog {

/// One server's tools at one moment. Immutable.
class ToolSet {
 public:
  /// Judges each tool by itself: an odd one is repaired, with a warning, and never costs the others.
  ToolSet(const SourceName& source, Listing listing, const config::Limits& limits, Endpoint endpoint,
          std::string_view exact_prefix = {});
  ToolSet(const ToolSet&) = delete;
  ToolSet& operator=(const ToolSet&) = delete;

  const std::vector<Tool>& all() const { return tools_; }
  const Tool* by_name(std::string_view name) const { return look_up(by_name_, name); }
  const Tool* by_wire_name(std::string_view name) const { return look_up(by_wire_name_, name); }

  /// Whether the time that the server gave it has run out.
  bool is_stale() const { return Clock::now() >= fresh_until_; }

 private:
  using Index = std::unordered_map<std::string_view, const Tool*>;
  static const Tool* look_up(const Index& index, std::string_view name);

  std::vector<Tool> tools_;
  Index by_name_;
  Index by_wire_name_;
  Clock::time_point fresh_until_;
};

}  // namespace tenon::catalog
