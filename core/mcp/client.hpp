#pragma once

#include <optional>
#include <tenon/tool_source.hpp>

#include "config/config.hpp"
#include "mcp/listener.hpp"
#include "mcp/negotiation.hpp"

namespace tenon::mcp {

/// An MCP server of any revision, over any Transport, as a ToolSource.
class Client final : public ToolSource, private Peer {
 public:
  /// Connects. `endpoint` and `owner` must outlive this.
  Client(const Dialing& dialing, Endpoint endpoint, Peer& owner, const config::Limits& limits, Call call);
  ~Client() override;

  std::string list_tools(json::View params, Call call) override;
  std::string call_tool(json::View params, Peer& caller, Call call) override;
  std::string describe(Call call) override;
  std::string request(std::string_view method, json::View params, Peer& caller, Call call) override;

  /// Has the server report changes to its lists, where it needs asking. Never fails the connection.
  void follow_changes(Call call);

  const Session& session() const { return session_; }

 private:
  // The connection's owner: it keeps what is for the client itself, and passes on the rest.
  std::string_view id() const override { return owner_.id(); }
  json::View capabilities() const override { return owner_.capabilities(); }
  void notify(std::string_view method, json::View params) noexcept override;
  std::string ask(std::string_view method, json::View params, Call call) override {
    return owner_.ask(method, params, call);
  }

  std::string complete(const Request& request, Call call) const;

  const Endpoint endpoint_;
  Peer& owner_;
  const config::Limits limits_;
  std::mutex listener_mutex_;
  std::unique_ptr<Listener> listener_;  ///< For a stateless server.
  Session session_;
};

}  // namespace tenon::mcp
