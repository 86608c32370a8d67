#include "server/settings.hpp"

#include <fmt/core.h>

namespace tenon::http::server {
namespace {

template <class Number>
void read_number_setting(json::View settings, std::string_view name, Number& value, int64_t least, int64_t most) {
  if (!settings[name]) return;
  const std::optional<int64_t> given = settings[name].integer();
  if (!given || *given < least || *given > most) {
    throw Error(Status::invalid, fmt::format("{} must be a whole number from {} to {}", name, least, most));
  }
  value = Number(*given);
}

}  // namespace

Settings Settings::read(json::View settings) {
  Settings read;
  if (settings["host"]) read.host = settings["host"].text();
  if (read.host.starts_with('[') && read.host.ends_with(']')) read.host = read.host.substr(1, read.host.size() - 2);
  if (read.host.empty()) throw Error(Status::invalid, "host must be a name or an IP address");

  read_number_setting(settings, "port", read.port, 0, UINT16_MAX);
  read_number_setting(settings, "max_body_bytes", read.max_body_bytes, 0, INT64_MAX);
  read_number_setting(settings, "max_connections", read.max_connections, 1, INT32_MAX);
  read_number_setting(settings, "idle_timeout_ms", read.idle_timeout, 1, forever.count());
  read_number_setting(settings, "io_timeout_ms", read.io_timeout, 1, forever.count());
  read.on_tasks = settings["on_tasks"].flag();
  read.awaits_vouch = settings["awaits_vouch"].flag();

  if (const json::View tls = settings["tls"]) {
    read.tls_cert = tls["cert"].text();
    read.tls_key = tls["key"].text(read.tls_cert);
    if (read.tls_cert.empty()) {
      throw Error(Status::invalid, "tls names no certificate", "Set tls.cert and tls.key to PEM files.");
    }
  }
  return read;
}

}  // namespace tenon::http::server
