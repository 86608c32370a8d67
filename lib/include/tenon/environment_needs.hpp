// For an application that has another program start a Host: which environment variables to pass on to it.
#pragma once

#include <set>
#include <string>
#include <tenon/export.hpp>
#include <tenon/options.hpp>
#include <vector>

namespace tenon {

/// The environment variables that a Host reads. Names only, whether or not they are set. Those that any program gets,
/// such as HOME and PATH, are left out.
struct EnvironmentNeeds {
  /// What the config and its imports use in `${...}`, or list under `pass_env`.
  std::set<std::string> of_config;
  /// What any Host reads or gives to all its servers: the vault's key, folders, proxies and certificates.
  std::set<std::string> of_host;
  /// The servers with `inherit_env`, which may read any variable.
  std::vector<std::string> inheriting_servers;
};

/// Reads the config as a Host with these options would, and throws what it would. Starts nothing.
TENON_API EnvironmentNeeds environment_needs(HostOptions options);

}  // namespace tenon
