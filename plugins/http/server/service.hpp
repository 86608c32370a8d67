#pragma once

#include <tenon/services/http_server.h>

#include <memory>

namespace tenon::http::server {

/// Makes an http-server service.
std::shared_ptr<const tenon_http_server> make_service();

}  // namespace tenon::http::server
