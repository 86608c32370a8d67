#pragma once

#include <atomic>
#include <tenon/options.hpp>

#include "daemon/message_channel.hpp"

namespace tenon::daemon {

/// What the `tenon` command can answer.
inline constexpr std::string_view command_capabilities = R"({"elicitation":{"form":{},"url":{}}})";

/// One connection of a command, as its server sees it.
class CommandPeer final : public Peer {
 public:
  CommandPeer(os::LocalSocket socket, int process) : channel(std::move(socket)), id_(std::to_string(process)) {}

  std::string_view id() const override { return id_; }
  json::View capabilities() const override { return json::View(command_capabilities); }
  void notify(std::string_view method, json::View params) noexcept override;
  std::string ask(std::string_view method, json::View params, Call call) override;

  MessageChannel channel;
  const Cancellation ended;
  std::atomic<bool> is_using = false;  ///< It has come for the server, and not only for a look at the daemon.
  std::atomic<bool> hears_logs = false;
  std::atomic<bool> hears_changes = false;

 private:
  const std::string id_;
  int64_t questions_ = 0;
};

}  // namespace tenon::daemon
