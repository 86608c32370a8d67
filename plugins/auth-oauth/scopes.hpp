#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <tenon/error.hpp>
#include <vector>

namespace tenon::oauth {

/// Scopes is a set of OAuth scopes, kept in the order in which they were first named.
class Scopes {
 public:
  static constexpr size_t max_count = 1000;

  Scopes() = default;
  explicit Scopes(std::string_view spaced) { add(spaced); }
  explicit Scopes(const std::vector<std::string>& names) {
    for (const std::string& name : names) add(name);
  }

  Scopes with(const Scopes& more) const {
    Scopes both = *this;
    both.add(more.text());
    return both;
  }

  bool empty() const { return names_.empty(); }
  bool has(std::string_view name) const { return std::find(names_.begin(), names_.end(), name) != names_.end(); }
  bool covers(const Scopes& other) const {
    return std::all_of(other.names_.begin(), other.names_.end(), [&](const std::string& name) { return has(name); });
  }

  /// As in a `scope` parameter.
  std::string text() const {
    std::string spaced;
    for (const std::string& name : names_) spaced += (spaced.empty() ? "" : " ") + name;
    return spaced;
  }

 private:
  void add(std::string_view spaced) {
    while (!spaced.empty()) {
      const std::string_view name = spaced.substr(0, spaced.find_first_of(" \t\r\n"));
      spaced.remove_prefix(std::min(name.size() + 1, spaced.size()));
      if (!name.empty() && !has(name)) names_.emplace_back(name);
      if (names_.size() > max_count) {
        throw Error(Status::too_large, "more than " + std::to_string(max_count) + " scopes are named");
      }
    }
  }

  std::vector<std::string> names_;
};

}  // namespace tenon::oauth
