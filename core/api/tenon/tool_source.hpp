#pragma once

#include <string>
#include <string_view>
#include <tenon/call.hpp>
#include <tenon/json.hpp>

namespace tenon {

/// A Peer is the client that a source works for. The source sends it notifications and requests for input.
class Peer {
 public:
  Peer() = default;
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  virtual ~Peer() = default;

  /// Tells clients apart.
  virtual std::string_view id() const = 0;

  /// MCP client capabilities, which say what ask() can answer.
  virtual json::View capabilities() const = 0;

  /// An MCP notification: progress (which extends the time-out), a log message or a list change.
  virtual void notify(std::string_view method, json::View params) noexcept = 0;

  /// An MCP request for input, such as elicitation/create. Returns its result.
  virtual std::string ask(std::string_view method, json::View params, Call call) = 0;
};

/// A ToolSource offers tools, whether or not an MCP server is behind them. Params and results are the JSON of the MCP
/// method of the same name. It is called from many threads at once.
class ToolSource {
 public:
  ToolSource() = default;
  ToolSource(const ToolSource&) = delete;
  ToolSource& operator=(const ToolSource&) = delete;
  virtual ~ToolSource() = default;

  virtual std::string list_tools(json::View params, Call call) = 0;
  virtual std::string call_tool(json::View params, Peer& caller, Call call) = 0;

  /// {serverInfo, capabilities, instructions, protocolVersion}, each optional.
  virtual std::string describe(Call /*call*/) { return R"({"capabilities":{"tools":{}}})"; }

  /// Any other method that the capabilities promise, such as resources/read.
  virtual std::string request(std::string_view method, json::View /*params*/, Peer& /*caller*/, Call /*call*/) {
    throw Error(Status::unsupported, "this source does not offer " + std::string(method));
  }
};

}  // namespace tenon
