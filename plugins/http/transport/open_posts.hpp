#pragma once

#include <string>
#include <string_view>
#include <tenon/call.hpp>
#include <tenon/json.hpp>
#include <tenon/mutex.hpp>
#include <vector>

namespace tenon::http {

/// The requests whose responses are being read. A server may answer one on the GET stream and leave its response open.
class OpenPosts {
 public:
  /// One of them, for as long as this lives. It borrows the request's JSON.
  class Entry {
   public:
    Entry(OpenPosts& posts, std::string_view request, Call parent) : posts_(posts), request_(request), scope_(parent) {
      const MutexLock lock(posts_.mutex_);
      posts_.entries_.push_back(this);
    }
    ~Entry() {
      const MutexLock lock(posts_.mutex_);
      std::erase(posts_.entries_, this);
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

    /// Is cancelled once the request has been answered elsewhere.
    Call call() const { return scope_; }

   private:
    friend class OpenPosts;

    OpenPosts& posts_;
    json::View request_;
    CallScope scope_;
  };

  /// Ends the wait of the request that `message` answers, if any.
  void release(json::View message) {
    if (message["method"] || (!message["result"].exists() && !message["error"])) return;
    const std::string id = message["id"].text(message["id"].raw());
    const MutexLock lock(mutex_);
    for (Entry* entry : entries_) {
      if (entry->request_["id"].raw() == id) entry->scope_.cancel();
    }
  }

 private:
  Mutex mutex_;
  std::vector<Entry*> entries_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon::http
