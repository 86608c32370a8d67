// HTTP+SSE, the transport of 2024-11-05: a GET opens a session, and carries the replies to what is posted for it.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <tenon/mutex.hpp>
#include <unordered_map>

#include "gateway/engine.hpp"
#include "gateway/http/keep_alives.hpp"

namespace tenon::gateway {

class HttpReply;

/// Thread-safe.
class SseEndpoint {
 public:
  SseEndpoint(Engine& engine, KeepAlives& keep_alives) : engine_(engine), keep_alives_(keep_alives) {}

  /// `post_path` is this endpoint's path, as the client has to write it.
  void serve(const HttpExchange& exchange, const Principal& principal, std::string_view post_path);

 private:
  class Session;

  void stream(const HttpExchange& exchange, HttpReply& reply, const Principal& principal, std::string_view post_path);
  void post(const HttpExchange& exchange, const Principal& principal);
  std::shared_ptr<Session> find(const std::string& id, const Principal& principal);
  void forget(const std::string& id);

  Engine& engine_;
  KeepAlives& keep_alives_;
  std::atomic<size_t> running_requests_ = 0;
  Mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<Session>> sessions_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon::gateway
