// The Integrations panel: a web page for managing the gateway, and the sessions of those who may use it.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <tenon/mutex.hpp>
#include <tenon/url.hpp>

#include "panel/api.hpp"

namespace tenon::panel {

/// The one-time login keys and the sessions of the panel's admins. They are only in memory, so a restart signs everyone
/// out. Thread-safe.
class AdminSessions {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds session_lifetime = std::chrono::days(30);

  /// Returns a key that works once.
  std::string create_login_key(Clock::duration lifetime);

  /// Returns the new session's cookie. Nothing if the key is unknown, used or too old.
  std::optional<std::string> redeem_login_key(std::string_view key);

  /// Nothing if the cookie is no session's.
  std::optional<std::string> csrf_token_of(std::string_view cookie);

  void end_session(std::string_view cookie);

 private:
  struct Credential {
    Clock::time_point until;
    std::string csrf_token;
  };
  /// By the secret's hash, so that the time of a look-up tells nothing of it.
  using Credentials = std::map<std::string, Credential>;

  static std::string issue(Credentials& credentials, Clock::duration lifetime);

  Mutex mutex_;
  Credentials keys_ TENON_GUARDED_BY(mutex_);
  Credentials sessions_ TENON_GUARDED_BY(mutex_);
};

/// Serves the panel's page, its login and its API. Thread-safe.
class Panel {
 public:
  /// The gateway's Handlers::callback_url must be that of `sign_ins`. Both must outlive this.
  Panel(gateway::Gateway& gateway, SignIns& sign_ins) : gateway_(gateway), sign_ins_(sign_ins) {}

  /// Call once, when the HTTP front end listens at `address`. Returns the first admin's link.
  std::string open_at(const Url& address);

  /// `addressed` is the origin that the browser asked for, which names this gateway.
  void serve(const HttpExchange& exchange, const Url& addressed);

 private:
  /// One request, and where its browser sees the page.
  struct PageRequest {
    const HttpExchange& exchange;
    const Url& addressed;
    std::string base;
    std::string_view cookie;
  };

  void route(const PageRequest& request);
  void log_in(const PageRequest& request);
  std::string require_admin(const PageRequest& request);
  void serve_api(const PageRequest& request, const std::string& csrf_token);
  void finish_sign_in(const PageRequest& request);

  std::string base_for(const Url& addressed) const;
  std::string cookie_name() const;
  std::pair<std::string, std::string> cookie_header(const PageRequest& request, const std::string& value) const;
  bool allows_commands() const;

  gateway::Gateway& gateway_;
  SignIns& sign_ins_;
  AdminSessions admins_;
  std::atomic<uint16_t> port_ = 0;
  std::atomic<bool> is_on_loopback_ = false;
};

}  // namespace tenon::panel
