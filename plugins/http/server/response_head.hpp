#pragma once

#include <span>
#include <string>
#include <tenon/bridge.hpp>

namespace tenon::http::server {

/// The status line, the date and `headers` other than Connection. The caller adds the framing and the empty line.
/// Throws Status::invalid for what a handler may not send.
std::string start_response_head(int status, std::span<const tenon_pair> headers);

}  // namespace tenon::http::server
