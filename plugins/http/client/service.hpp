#pragma once

#include <tenon/services/http_client.h>

#include <memory>

namespace tenon::http::client {

/// Makes an http-client service, with a connection pool of its own.
std::shared_ptr<const tenon_http_client> make_service();

}  // namespace tenon::http::client
