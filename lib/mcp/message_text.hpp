// The text of the JSON-RPC messages that the client sends.
#pragma once

#include <string>

#include "mcp/connection.hpp"

namespace tenon::mcp {

/// Replaces the line breaks of valid JSON, where they can only be white space.
std::string on_one_line(std::string text);

/// A request as it is sent.
struct RequestText {
  /// `own_meta` has the members that the connection adds to `_meta`.
  RequestText(int64_t id, const Request& request, json::View own_meta);

  std::string text;
  std::string name;  ///< Of the tool or prompt, or the resource's URI, or the task's id.
};

}  // namespace tenon::mcp
