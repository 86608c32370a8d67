// One message to an agent, seen through to its outcome.
#pragma once

#include <chrono>
#include <tenon/tool_source.hpp>

#include "client.hpp"
#include "message.hpp"
#include "task.hpp"

namespace tenon::a2a {

class Delegation {
 public:
  /// All must outlive this.
  Delegation(const Client& client, const UserMessage& message, Peer& caller)
      : client_(client), message_(message), caller_(caller), task_(client.endpoint(), message.task_id()) {}

  /// Sends the message, and gives the result of tools/call. If it is given up, so is the task.
  std::string run(const Route& route, bool streaming, Call call);

  /// Whether the agent has shown that it has the message, which then must not be sent again.
  bool accepted() const { return accepted_; }

 private:
  void send(const Route& route, bool streaming, Call call);
  void poll(const Route& route, Call call);
  void cancel(const Route& route) const;
  void report(bool even_if_unchanged);

  const Client& client_;
  const UserMessage& message_;
  Peer& caller_;
  Task task_;
  bool accepted_ = false;

  int reports_ = 0;
  std::string last_report_;
  std::chrono::steady_clock::time_point reported_at_;
};

}  // namespace tenon::a2a
