// The Integrations panel: its page, and who may use its API.
#pragma once

#include <tenon/url.hpp>

#include "panel/admins.hpp"
#include "panel/api.hpp"

namespace tenon::panel {

/// Thread-safe.
class Panel {
 public:
  /// The gateway's Handlers::callback_url must be that of `sign_ins`. Both must outlive this.
  Panel(gateway::Gateway& gateway, SignIns& sign_ins) : gateway_(gateway), sign_ins_(sign_ins) {}

  /// Call once, when the door listens at `address`. Returns the first admin's link.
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

  void route(const PageRequest& page_request);
  void log_in(const PageRequest& page_request);
  std::string require_admin(const PageRequest& page_request);
  void serve_api(const PageRequest& page_request, const std::string& csrf_token);
  void finish_sign_in(const PageRequest& page_request);

  std::string base_for(const Url& addressed) const;
  std::string cookie_name() const;
  std::pair<std::string, std::string> cookie_header(const PageRequest& page_request, const std::string& value) const;
  bool allows_commands() const;

  gateway::Gateway& gateway_;
  SignIns& sign_ins_;
  Admins admins_;
  std::atomic<uint16_t> port_ = 0;
  std::atomic<bool> is_on_loopback_ = false;
};

}  // namespace tenon::panel
