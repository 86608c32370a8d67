#pragma once

#include <Poco/Net/IPAddress.h>

#include <string>
#include <tenon/call.hpp>
#include <vector>

namespace tenon::http::client {

/// Returns the addresses of a host name. Throws as Poco's DNS and Call::check do.
std::vector<Poco::Net::IPAddress> resolve(const std::string& host, Call call);

}  // namespace tenon::http::client
