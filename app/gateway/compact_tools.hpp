#pragma once

#include <span>

#include "gateway/compact_definitions.hpp"
#include "gateway/survey.hpp"

namespace tenon::gateway {

/// A few tools that stand for all the others, which then cost a model nothing until it needs one.
class CompactTools {
 public:
  CompactTools(Mode mode, Hosts& hosts, Survey& survey);

  bool has(std::string_view name) const;

  /// These tools, then those under servers' `always_list`.
  Survey::Findings list(const Request& request);

  /// Returns the result of one of these tools.
  std::string call(const Request& request, std::string_view name, RequestOptions& options);

 private:
  std::string use_single(const Request& request, json::View arguments, RequestOptions& options);
  std::string search(const Request& request, json::View arguments);

  /// Servers that have never been listed are started first, and waited for as long as for any list.
  SearchResult find(const Request& request, std::string_view query, size_t limit);

  const Mode mode_;
  const std::span<const compact::Definition> definitions_;
  Hosts& hosts_;
  Survey& survey_;
};

}  // namespace tenon::gateway
