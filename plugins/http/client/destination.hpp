#pragma once

#include <map>
#include <memory>
#include <string>
#include <tenon/mutex.hpp>

#include "client/route.hpp"

namespace tenon::http::client {

/// A Destination is a URL, with all that follows from it and the network settings alone.
struct Destination {
  Destination(Url address, std::shared_ptr<const NetworkSettings> settings, bool upgrades)
      : url(std::move(address)), network(std::move(settings)), route(url, *network, upgrades) {}
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;

  const Url url;
  const std::shared_ptr<const NetworkSettings> network;
  const Route route;
  const std::string text = url.text();
  const std::string authority = url.authority();
  const std::shared_ptr<const PoolKey> key = std::make_shared<PoolKey>(route.key());
};

/// A DestinationCache keeps the Destination of each endpoint's own URL, to which nearly all requests go.
class DestinationCache {
 public:
  /// Throws as Url::parse does.
  std::shared_ptr<const Destination> of(Endpoint endpoint, const std::shared_ptr<const NetworkSettings>& network) {
    const MutexLock lock(mutex_);
    if (size_ == max_known) {
      known_.clear();
      size_ = 0;
    }
    ByUrl& by_url = known_[network];
    if (const auto known = by_url.find(endpoint.url()); known != by_url.end()) return known->second;
    ++size_;
    auto made = std::make_shared<Destination>(Url::parse(endpoint.url()), network, /*upgrades=*/false);
    return by_url.emplace(endpoint.url(), std::move(made)).first->second;
  }

 private:
  using ByUrl = std::map<std::string, std::shared_ptr<const Destination>, std::less<>>;

  static constexpr size_t max_known = 1024;

  Mutex mutex_;
  std::map<std::shared_ptr<const NetworkSettings>, ByUrl> known_ TENON_GUARDED_BY(mutex_);
  size_t size_ TENON_GUARDED_BY(mutex_) = 0;
};

}  // namespace tenon::http::client
