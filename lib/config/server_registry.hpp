#pragma once

#include <unordered_map>

#include "config/config.hpp"
#include "config/node.hpp"

namespace tenon::config {

/// Adds servers to a Config, and settles it when two files have one name or one server.
class ServerRegistry {
 public:
  explicit ServerRegistry(Config& config) : config_(config) {}

  /// The earlier one wins.
  void add(Server server, const Entry& entry);

  /// By its whole name, or without its source.
  std::vector<Server*> named(const std::string& name);

 private:
  Config& config_;
  std::unordered_multimap<std::string, size_t> by_name_;
  std::unordered_map<std::string, size_t> by_target_;
};

}  // namespace tenon::config
