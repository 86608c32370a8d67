#pragma once

#include <string>
#include <tenon/options.hpp>
#include <vector>

#include "config/config.hpp"
#include "plugin/directory.hpp"

namespace tenon {

/// Every server that a Host has: the configured ones, then those of the enabled plugins.
struct ServerEntries {
  ServerEntries(const config::Config& config, const plugin::Directory& plugins, const HostOptions& options);

  std::vector<config::Server> servers;
  std::vector<std::string> warnings;
};

}  // namespace tenon
