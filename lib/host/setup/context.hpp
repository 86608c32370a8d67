#pragma once

#include <tenon/options.hpp>
#include <tenon/turns.hpp>

#include "base/disk_cache.hpp"
#include "config/config.hpp"
#include "guard/overflow_store.hpp"
#include "guard/trust_gate.hpp"
#include "guard/vault_store.hpp"
#include "host/servers/sign_ins.hpp"
#include "host/setup/host_services.hpp"
#include "host/setup/server_entries.hpp"
#include "plugin/loader.hpp"

namespace tenon {

/// What all of a Host's servers share.
struct Context : std::enable_shared_from_this<Context> {
  /// `earlier` is the last reading of the config, or null.
  Context(HostOptions given, const Context* earlier);

  /// The transports to try for an entry, in order. `url` is expanded, if that can be done.
  std::vector<std::string> transports_for(const config::Server& entry, const std::string& url) const;

  /// The `exact_tool_prefix` of the plugin behind an entry. Empty if there is none.
  std::string_view exact_tool_prefix(const config::Server& entry) const;

  /// For what concerns no one server.
  void log(LogLevel level, std::string_view text) const;

  const uint64_t generation;  ///< Differs between any two.
  const HostOptions options;
  const Environment environment;
  const guard::VaultStore vault;
  const HostServices services;
  const config::Config config;
  const SignIns sign_ins;
  const DiskCache cache;
  const guard::Fingerprinter fingerprinter;
  const std::shared_ptr<guard::OverflowStore> overflows;
  const guard::AuditLog audit;
  guard::TrustGate gate;
  const plugin::Directory plugins;
  const ServerEntries entries;
  plugin::Loader loader;
  Turns asking;  ///< For a secret.
};

/// For an entry that Context::transports_for has none for.
Error no_transport_for(const config::Server& entry);

}  // namespace tenon
