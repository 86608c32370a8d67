// The parts of the config that are for the applications built on a Host.
#pragma once

#include <filesystem>
#include <string>
#include <tenon/call.hpp>
#include <vector>

namespace tenon {

/// The `gateway` block, with its variables expanded and its paths absolute.
struct GatewaySettings {
  std::string public_url;                    ///< Without a slash at its end.
  std::vector<std::string> allowed_hosts;    ///< Beside loopback names, the address listened on and that of public_url.
  std::vector<std::string> allowed_origins;  ///< Beside the gateway's own.
  std::vector<std::string> private_origins;  ///< Where a URL from the panel may lead, though not public.
  std::vector<std::string> trusted_proxies;  ///< Addresses whose X-Forwarded-Host and X-Forwarded-Proto count.
  bool panel_commands = false;               ///< The panel may add commands although others can reach it.
  std::filesystem::path tls_cert;            ///< Empty for plain HTTP.
  std::filesystem::path tls_key;
  std::string state_key;  ///< Seals `requestState`. Empty: a key from the vault does.

  size_t max_body_bytes = size_t{64} << 20U;
  size_t max_connections = 20000;
  size_t max_sessions = 20000;
  Millis idle_connection_timeout = std::chrono::seconds(75);
  Millis io_timeout = std::chrono::seconds(30);
  Millis session_timeout = std::chrono::minutes(30);
  Millis input_timeout = std::chrono::minutes(10);  ///< For a client to answer a question.
  Millis list_wait = std::chrono::seconds(5);       ///< For a slow server, before a list goes out without it.
  Millis drain_timeout = std::chrono::seconds(20);
};

}  // namespace tenon
