// The panel's JSON API, which docs/panel-api.md describes. The caller has checked that the request is an admin's.
#pragma once

#include <map>
#include <optional>
#include <tenon/error.hpp>
#include <tenon/mutex.hpp>

#include "gateway/gateway.hpp"
#include "panel/web.hpp"

namespace tenon::panel {

inline constexpr std::string_view callback_path = "/oauth/callback";

/// The sign-ins that the panel has shown a link for. Thread-safe.
class SignIns {
 public:
  /// Sets where providers send the browser back to. `base` is the page's address, without a slash at its end.
  void return_to(const std::string& base) {
    const MutexLock lock(mutex_);
    callback_url_ = base + std::string(callback_path);
  }

  std::string callback_url() {
    const MutexLock lock(mutex_);
    return callback_url_;
  }

  /// Records the sign-in that a server has asked for. `url` is empty if the server needs none.
  void begin(const std::string& server, const std::string& url) {
    const MutexLock lock(mutex_);
    by_server_[server] = {query_value(url, "state")};
  }

  /// The server whose sign-in has that `state`, which then is used up.
  std::optional<std::string> finish(const std::string& state) {
    const MutexLock lock(mutex_);
    const auto found = std::ranges::find(by_server_, state, [](const auto& one) { return one.second.state; });
    if (state.empty() || found == by_server_.end()) return std::nullopt;
    return by_server_.extract(found).key();
  }

  void note_failure(const std::string& server, const Error& failure) {
    const MutexLock lock(mutex_);
    by_server_[server].failure = failure;
  }

  std::optional<Error> failure_of(const std::string& server) {
    const MutexLock lock(mutex_);
    const auto found = by_server_.find(server);
    return found == by_server_.end() ? std::nullopt : found->second.failure;
  }

 private:
  struct Attempt {
    std::string state;
    std::optional<Error> failure;
  };

  Mutex mutex_;
  std::string callback_url_ TENON_GUARDED_BY(mutex_);
  std::map<std::string, Attempt> by_server_ TENON_GUARDED_BY(mutex_);
};

/// One request to the API, with all that its handler may use.
struct ApiCall {
  gateway::Gateway& gateway;
  Host& host;
  SignIns& sign_ins;
  RequestOptions options;
  bool allows_commands = false;
  std::string_view target;
  json::View body;
  std::string server;  ///< These two are from the path.
  std::string tool;
};

struct ApiAnswer {
  int status = 200;
  std::string json;
};

/// Runs the handler for the method and path. Throws Status::not_found if there is no such route.
ApiAnswer answer_api(ApiCall call, std::string_view method, const std::vector<std::string>& path);

}  // namespace tenon::panel
