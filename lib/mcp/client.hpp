#pragma once

#include <map>
#include <optional>
#include <string>
#include <tenon/json.hpp>
#include <tenon/mcp/header_params.hpp>
#include <tenon/mcp/protocol.hpp>
#include <tenon/mutex.hpp>
#include <tenon/tool_source.hpp>

#include "base/limits.hpp"
#include "base/time.hpp"
#include "mcp/negotiation.hpp"
#include "mcp/request_rounds.hpp"

namespace tenon::mcp {

class SubscriptionListener;

/// A cache of results, each kept for the `ttlMs` that it carries. It belongs to one connection, and so to one set of
/// credentials: that is all that `cacheScope: private` asks.
class ResultCache {
 public:
  std::optional<std::string> find(const std::string& key) {
    const MutexLock lock(mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end() || Clock::now() >= found->second.expires) return std::nullopt;
    return found->second.result;
  }

  /// Returns a counter of invalidations. Read it before the request and pass it to store(), which then drops a result
  /// that a change has made stale meanwhile.
  uint64_t epoch() {
    const MutexLock lock(mutex_);
    return epoch_;
  }

  void store(const std::string& key, const std::string& result, uint64_t epoch) {
    constexpr size_t max_bytes = size_t{16} << 20U;
    const Millis lifetime = std::min(Millis(json::View(result)["ttlMs"].integer().value_or(0)), forever);
    const size_t size = key.size() + result.size();
    const MutexLock lock(mutex_);
    if (lifetime <= Millis::zero() || epoch != epoch_ || size > max_bytes) return;
    if (bytes_ + size > max_bytes) drop_all();
    bytes_ += size;
    entries_[key] = {result, Clock::now() + lifetime};
  }

  void invalidate() {
    const MutexLock lock(mutex_);
    drop_all();
    ++epoch_;
  }

 private:
  struct Entry {
    std::string result;
    Clock::time_point expires;
  };

  void drop_all() TENON_REQUIRES(mutex_) {
    entries_.clear();
    bytes_ = 0;
  }

  Mutex mutex_;
  std::map<std::string, Entry> entries_ TENON_GUARDED_BY(mutex_);
  size_t bytes_ TENON_GUARDED_BY(mutex_) = 0;
  uint64_t epoch_ TENON_GUARDED_BY(mutex_) = 0;
};

/// An MCP client. It presents a server of any revision, over any Transport, as a ToolSource.
class Client final : public ToolSource, private Peer {
 public:
  /// Connects. `endpoint` and `owner` must outlive this.
  Client(const ConnectOptions& options, Endpoint endpoint, Peer& owner, const Limits& limits, Call call);
  ~Client() override;

  std::string list_tools(json::View params, Call call) override;
  std::string call_tool(json::View params, Peer& caller, Call call) override;
  std::string describe(Call call) override;
  std::string request(std::string_view method, json::View params, Peer& caller, Call call) override;

  /// Sends a tool call or any other request. `Request::leave` says which intermediate results (requests for input,
  /// tasks) are returned to the caller instead of being handled here.
  std::string send(Request&& request, Call call);

  /// Subscribes to changes of the server's lists, if its revision requires that. A failure is only logged.
  void follow_changes(Call call);

  const Session& session() const { return session_; }

 private:
  // As the connection's Peer, this handles what concerns the client itself and passes the rest to `owner_`.
  std::string_view id() const override { return owner_.id(); }
  json::View capabilities() const override { return owner_.capabilities(); }
  void notify(std::string_view method, json::View params) noexcept override;
  std::string ask(std::string_view method, json::View params, Call call) override {
    return owner_.ask(method, params, call);
  }

  /// What a tool's definition says about the way to call it.
  struct ToolCallTraits {
    std::vector<HeaderParam> header_params;
    bool needs_task = false;
  };

  /// Records the traits of a page's tools, and returns the page without those that can't be called properly.
  std::string record_traits(std::string page);
  /// Gives a call the headers that its tool wants. Returns whether it must run as a task.
  bool apply_traits(Request& request);
  std::string call_with_traits(Request& request, Call call);
  void refresh_traits(Call call);
  /// Sends a request that is no tool call.
  std::string send_other(Request& request, Call call);
  /// Raises the server's log level if `params` asks for more. In the handshake era the level is set for the whole
  /// connection, so the most verbose one that was asked for holds.
  void widen_log_level(json::View params, Call call);
  RequestRounds rounds_for(const Request& request, Call call) const;
  json::View server_capabilities() const { return json::View(session_.description)["capabilities"]; }

  const Endpoint endpoint_;
  Peer& owner_;
  const Limits limits_;
  ResultCache cache_;

  Mutex traits_mutex_;
  std::map<std::string, ToolCallTraits> traits_ TENON_GUARDED_BY(traits_mutex_);  ///< Only of tools that have any.

  std::atomic<size_t> log_level_ = log_levels.size();  ///< An index into them. Past the end: none is set.

  std::unique_ptr<SubscriptionListener> listener_;  ///< For a stateless server.
  Mutex listener_mutex_;
  /// The same, for the transport's thread, which also runs while this is constructed and destroyed.
  SubscriptionListener* listener_to_notify_ TENON_GUARDED_BY(listener_mutex_) = nullptr;
  Session session_;
};

}  // namespace tenon::mcp
