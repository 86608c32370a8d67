#pragma once

#include <cstddef>
#include <tenon/json.hpp>

namespace tenon {

/// Limits holds the bounds on what a server may send. They come from the config's `limits` block.
struct Limits {
  size_t max_message_bytes = size_t{64} << 20U;
  size_t max_json_depth = json::default_max_depth;
  size_t max_tools = 100'000;
  size_t max_pages = 10'000;
  size_t max_input_rounds = 10;
  size_t max_instances = 64;         ///< Connections to one server.
  size_t max_wire_name_length = 64;  ///< At least 32 and at most 64.
};

}  // namespace tenon
