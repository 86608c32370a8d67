// An endpoint's `network` settings, read once.
#pragma once

#include <map>
#include <memory>
#include <tenon/mutex.hpp>

#include "client/proxy.hpp"
#include "client/tls.hpp"

namespace tenon::http::client {

struct Profile {
  Pairs headers;
  ProxyRules proxies;
  std::shared_ptr<TlsClient> tls;  ///< Shared by all profiles with equal TLS settings.
  /// If set, any other origin must have a public address.
  std::optional<std::vector<std::string>> private_origins;
};

/// Keyed by the settings' text, because an endpoint's address may be used again by another.
class Profiles {
 public:
  std::shared_ptr<const Profile> of(Endpoint endpoint) {
    const std::string_view text = bridge::from_abi(endpoint.abi()->network);
    const MutexLock lock(mutex_);
    if (const auto known = known_.find(text); known != known_.end()) return known->second;

    const json::View network(text);
    auto profile = std::make_shared<Profile>(
        Profile{{}, ProxyRules(network["environment"]), tls_client(TlsSettings::read(network))});
    if (const json::View listed = network["private_origins"]) profile->private_origins = listed.texts();
    network["headers"].each_item([&](json::View header) {
      if (const auto parts = header.texts(); parts.size() == 2) profile->headers.emplace_back(parts[0], parts[1]);
    });
    if (known_.size() == max_known) known_.clear();
    return known_.emplace(text, std::move(profile)).first->second;
  }

 private:
  static constexpr size_t max_known = 1024;

  std::shared_ptr<TlsClient> tls_client(TlsSettings settings) const TENON_REQUIRES(mutex_) {
    for (const auto& [text, profile] : known_) {
      if (profile->tls->settings() == settings) return profile->tls;
    }
    return std::make_shared<TlsClient>(std::move(settings));
  }

  Mutex mutex_;
  std::map<std::string, std::shared_ptr<const Profile>, std::less<>> known_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon::http::client
