// Streamable HTTP, in both eras.
#pragma once

#include "gateway/engine.hpp"
#include "gateway/http/keep_alives.hpp"

namespace tenon::gateway {

void serve_exchange(Engine& engine, KeepAlives& keep_alives, const HttpExchange& exchange, const Principal& principal);

}  // namespace tenon::gateway
