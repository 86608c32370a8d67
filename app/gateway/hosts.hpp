// Keeps the gateway's Hosts up to date with the config.
#pragma once

#include <map>
#include <tenon/mutex.hpp>
#include <tenon/task.hpp>

#include "gateway/gateway.hpp"

namespace tenon::gateway {

/// Throws unless the Host has a source of exactly that name.
void require_source(const Host& host, const std::string& name);

/// The gateway's Hosts, one for each profile. A Host is replaced when its config changes. Thread-safe.
class Hosts {
 public:
  struct Events {
    /// As Handlers::changed.
    std::function<void(const std::string& profile, const Change&)> changed;
    std::function<void(const std::string& profile)> reloaded;
  };

  /// Throws if the config is broken.
  Hosts(Options options, Events events);

  /// Returns the profile's Host, making it on first use. Throws if it can't be made.
  std::shared_ptr<Host> of(const std::string& profile);

  std::shared_ptr<const GatewaySettings> settings() const;
  std::optional<Error> failure() const;

  /// Replaces each Host whose files have changed, unless the change broke them.
  void refresh();

  /// Destroys the replaced Hosts that no request uses any more, and has the others stop idle servers. May take seconds.
  void release_unused();

  void log(LogLevel level, std::string text) const;

 private:
  using ByProfile = std::map<std::string, std::shared_ptr<Host>>;

  std::shared_ptr<Host> find(const std::string& profile) const;
  ByProfile all() const;
  void install(const std::string& profile, std::shared_ptr<Host> host) TENON_REQUIRES(loading_);
  void reload(const std::string& profile, Host& outdated) TENON_REQUIRES(loading_);

  const Options options_;
  const Events events_;
  TaskMutex loading_;  ///< Only lets one thread at a time read the files. Requests don't wait for it.

  mutable Mutex mutex_;
  std::shared_ptr<const GatewaySettings> settings_ TENON_GUARDED_BY(mutex_);
  std::map<std::string, Error> failures_ TENON_GUARDED_BY(mutex_);
  ByProfile hosts_ TENON_GUARDED_BY(mutex_);
  std::vector<std::shared_ptr<Host>> replaced_
      TENON_GUARDED_BY(mutex_);  ///< Kept, so that no request is the one to stop their servers.
};

}  // namespace tenon::gateway
