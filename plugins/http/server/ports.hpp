#pragma once

#include <Poco/Net/StreamSocket.h>

#include <string>
#include <vector>

namespace tenon::http::server {

/// Listening sockets that never block, on one port of each address of `host` that this machine has.
/// Port 0 picks one that is free on them all.
std::vector<Poco::Net::Socket> open_ports(const std::string& host, uint16_t port);

}  // namespace tenon::http::server
