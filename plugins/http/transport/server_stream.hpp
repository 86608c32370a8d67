#pragma once

#include <functional>
#include <list>
#include <string>
#include <string_view>
#include <tenon/call.hpp>
#include <tenon/json.hpp>
#include <tenon/mutex.hpp>
#include <tenon/sdk/event_stream.hpp>
#include <tenon/task.hpp>
#include <tenon/transport.hpp>

#include "headers.hpp"
#include "remote.hpp"

namespace tenon::http {

/// OpenPosts tracks the POST requests whose responses are being read. A server may answer one on the GET stream and
/// leave its response open, and that read must then be ended.
class OpenPosts {
 public:
  /// An Entry registers one request for as long as it lives. It borrows the request's JSON.
  class Entry {
   public:
    Entry(OpenPosts& posts, std::string_view request, Call parent) : posts_(posts), request_(request), scope_(parent) {
      const MutexLock lock(posts_.mutex_);
      position_ = posts_.entries_.insert(posts_.entries_.end(), this);
    }
    ~Entry() {
      const MutexLock lock(posts_.mutex_);
      posts_.entries_.erase(position_);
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
    std::list<Entry*>::iterator position_;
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
  std::list<Entry*> entries_ TENON_GUARDED_BY(mutex_);
};

/// A ServerStream keeps open the GET stream on which a handshake-era server may send messages of its own accord. The
/// stream is optional, so no failure here ends the connection.
class ServerStream {
 public:
  ServerStream(const McpRemote& remote, std::function<McpSession()> session, Receiver receiver, Call lifetime);
  ~ServerStream();
  ServerStream(const ServerStream&) = delete;
  ServerStream& operator=(const ServerStream&) = delete;

  /// Lets the stream open before the first call, since a server drops its messages while it is not open. The wait is
  /// short, because some servers hold back the response head until they have an event.
  void wait_briefly_for_open(Call call);

  /// Whether the server has taken the GET, so that nothing that it sends from now on is lost.
  bool is_open();

  /// Waits until the request behind `reply` has been answered on this stream. False if there is no stream to be had.
  bool await_answer(Receiver reply, Call call);

  OpenPosts& open_posts() { return open_posts_; }

 private:
  void keep_listening() noexcept;
  bool listen_once();
  bool relay(sdk::EventStream& events);
  void note_attempt(bool opened);
  template <class Change>
  void update_and_notify(Change change);

  McpRemote remote_;
  std::function<McpSession()> session_;  // a server may change the id
  Receiver receiver_;
  OpenPosts open_posts_;
  sdk::SseCursor cursor_;
  CallScope listening_;
  CallScope opening_wait_;
  Mutex mutex_;
  Condition changed_;
  bool answered_ TENON_GUARDED_BY(mutex_) = false;
  int failed_attempts_ TENON_GUARDED_BY(mutex_) = 0;  // in a row
  bool has_given_up_ TENON_GUARDED_BY(mutex_) = false;
  uint64_t messages_ TENON_GUARDED_BY(mutex_) = 0;
  Task listener_;  // last, because it uses all the rest
};

}  // namespace tenon::http
