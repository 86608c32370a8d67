#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tenon/services/http_server.hpp>
#include <tenon/settings.hpp>
#include <tenon/url.hpp>
#include <vector>

namespace tenon::gateway {

/// The names that the gateway goes by, and the web pages that may use it. Checking both is what keeps
/// a page out whose own name has been pointed at this machine.
class Site {
 public:
  Site(const Url& address, const GatewaySettings& settings);

  /// The origin that the client asked for, if it names this gateway. Ports are not compared: a tunnel or a
  /// container changes them.
  std::optional<Url> addressed_by(const HttpExchange& exchange) const;

  bool admits(std::string_view origin_header, const Url& addressed) const;

 private:
  bool is_proxy(std::string_view peer) const;

  std::string scheme_;
  bool on_every_interface_;
  std::vector<std::string> hosts_;
  std::vector<std::string> origins_;
  std::vector<std::string> proxies_;
};

}  // namespace tenon::gateway
