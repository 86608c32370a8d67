#include <tenon/sdk/plugin.hpp>

#include "transport/streamable_http.hpp"

TENON_PLUGIN(plugin) { plugin.add_transport<tenon::http::StreamableHttp>("http"); }
