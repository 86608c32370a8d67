#pragma once

#include <string>
#include <string_view>
#include <tenon/settings.hpp>
#include <tenon/url.hpp>
#include <vector>

namespace tenon::gateway {

/// The names that the gateway goes by, and the web pages that may use it. Checking both is what keeps
/// a page out whose own name has been pointed at this machine.
class Site {
 public:
  Site(const Url& address, const GatewaySettings& settings);

  /// Ports are not compared: a tunnel or a container changes them.
  bool has_name(std::string_view host_header) const;

  /// `host_header` has passed has_name().
  bool admits(std::string_view origin_header, std::string_view host_header) const;

 private:
  std::string scheme_;
  bool on_every_interface_;
  std::vector<std::string> hosts_;
  std::vector<std::string> origins_;
};

}  // namespace tenon::gateway
