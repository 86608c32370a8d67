#pragma once

#include <unordered_map>

#include "config/config.hpp"
#include "config/node.hpp"

namespace tenon::config {

/// A ServerRegistry adds servers to a Config. It resolves the conflict when two files use the same name, or declare the
/// same server under different names.
class ServerRegistry {
 public:
  explicit ServerRegistry(Config& config) : config_(config) {}

  /// Adds the server, unless it conflicts with an earlier one, which then wins.
  void add(Server server, const Entry& entry);

  /// Finds servers by their full name, or by the name without its source.
  std::vector<Server*> named(const std::string& name);

 private:
  Config& config_;
  std::unordered_multimap<std::string, size_t> by_name_;
  std::unordered_map<std::string, size_t> by_target_;
};

}  // namespace tenon::config
