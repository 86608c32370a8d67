#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <tenon/mutex.hpp>
#include <tenon/tool_source.hpp>
#include <vector>

namespace tenon {

/// Who has subscribed to which resources over one connection. A null client is the application itself.
class Subscribers {
 public:
  void add(const std::string& uri, const std::shared_ptr<Peer>& client) {
    const MutexLock lock(mutex_);
    by_uri_[uri][id_of(client)] = client;
  }

  /// Returns whether that was the resource's last follower.
  bool remove(const std::string& uri, const std::shared_ptr<Peer>& client) {
    const MutexLock lock(mutex_);
    const auto found = by_uri_.find(uri);
    if (found == by_uri_.end() || found->second.erase(id_of(client)) == 0 || !found->second.empty()) return false;
    by_uri_.erase(found);
    return true;
  }

  /// Returns the resources that only clients who are gone had followed.
  std::vector<std::string> remove_gone() {
    std::vector<std::string> unwanted;
    const MutexLock lock(mutex_);
    for (auto& [uri, clients] : by_uri_) {
      std::erase_if(clients, [](const auto& client) { return !client.first.empty() && client.second.expired(); });
      if (clients.empty()) unwanted.push_back(uri);
    }
    for (const std::string& uri : unwanted) by_uri_.erase(uri);
    return unwanted;
  }

  std::vector<std::string> uris() {
    std::vector<std::string> all;
    const MutexLock lock(mutex_);
    all.reserve(by_uri_.size());
    for (const auto& [uri, clients] : by_uri_) all.push_back(uri);
    return all;
  }

  /// The ids of those who follow `updated`, or a resource that it lies under.
  std::set<std::string> concerned_by(std::string_view updated) {
    std::set<std::string> ids;
    const MutexLock lock(mutex_);
    for (const auto& [uri, clients] : by_uri_) {
      if (!covers(uri, updated)) continue;
      for (const auto& [id, client] : clients) ids.insert(id);
    }
    return ids;
  }

 private:
  static std::string id_of(const std::shared_ptr<Peer>& client) { return std::string(client ? client->id() : ""); }
  static bool covers(std::string_view uri, std::string_view updated) {
    return updated.starts_with(uri) && (updated.size() == uri.size() || uri.ends_with('/') ||
                                        updated.find_first_of("/#?", uri.size()) == uri.size());
  }

  Mutex mutex_;
  std::map<std::string, std::map<std::string, std::weak_ptr<Peer>>> by_uri_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon
