#include "gateway/http/listening_address.hpp"

#include <fmt/core.h>

namespace tenon::gateway {

Url listening_address(std::string_view written, const GatewaySettings& settings) {
  const auto malformed = [&] {
    return Error(Status::invalid, fmt::format("cannot listen on `{}`", written),
                 "give PORT or HOST:PORT, as in 8080, 0.0.0.0:8080 or [::1]:8080");
  };
  const size_t colon = written.rfind(':');
  const std::string_view host = colon == std::string_view::npos ? "127.0.0.1" : written.substr(0, colon);
  const std::string_view digits = written.substr(colon + 1);
  uint16_t port = 0;
  const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), port);
  if (error != std::errc() || stop != digits.data() + digits.size()) throw malformed();
  if (host.find_first_of("/?#@") != std::string_view::npos) throw malformed();
  try {
    // A URL cannot be written with port 0.
    Url url = Url::parse(fmt::format("{}://{}:1{}", settings.tls_cert.empty() ? "http" : "https", host, mcp_path));
    url.port = port;
    return url;
  } catch (const Error&) {
    throw malformed();
  }
}

Url reachable(Url address) {
  if (address.host == "0.0.0.0") address.host = "127.0.0.1";
  if (address.host == "::") address.host = "::1";
  return address;
}

}  // namespace tenon::gateway
