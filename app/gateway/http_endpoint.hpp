// Streamable HTTP, in both eras.
#pragma once

#include "gateway/engine.hpp"

namespace tenon::gateway {

void serve_exchange(Engine& engine, const HttpExchange& exchange, const Principal& principal);

}  // namespace tenon::gateway
