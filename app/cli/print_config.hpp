// serve --print-config: what an agent needs to reach the gateway that the other flags describe.
#pragma once

#include "cli/context.hpp"

namespace tenon::cli {

Exit print_agent_config(Context& context);

}  // namespace tenon::cli
