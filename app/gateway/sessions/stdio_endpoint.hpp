// MCP's stdio transport, in both eras.
#pragma once

#include "gateway/engine.hpp"

namespace tenon::gateway {

void serve_lines(Engine& engine, int in, int out, const Principal& principal, Call stop);

}  // namespace tenon::gateway
