#pragma once

#include <chrono>
#include <tenon/tool_source.hpp>

#include "client.hpp"
#include "route.hpp"
#include "task.hpp"

namespace tenon::a2a {

inline constexpr std::string_view input_schema =
    R"({"type":"object","properties":{)"
    R"("message":{"type":"string","description":"What to ask or tell the agent."},)"
    R"("context_id":{"type":"string","description":"From an earlier result, to continue that conversation."},)"
    R"("task_id":{"type":"string","description":"From an earlier result, to answer a task that waits for input."},)"
    R"("data":{"type":"object","description":"Structured input to send with the message."},)"
    R"("files":{"type":"array","description":"Files to send, each with either url or base64.",)"
    R"("items":{"type":"object","properties":{"url":{"type":"string"},"base64":{"type":"string"},)"
    R"("name":{"type":"string"},"mime_type":{"type":"string"}}}}},"required":["message"]})";

/// A UserMessage is the tool's arguments, checked and ready to be written as an A2A message.
class UserMessage {
 public:
  /// Throws Status::invalid. `arguments` must outlive this.
  explicit UserMessage(json::View arguments);

  /// Empty unless it answers a task.
  std::string task_id() const { return arguments_["task_id"].text(); }

  /// The message as JSON. Its id is the same in every dialect.
  std::string in(Dialect dialect) const;

 private:
  json::View arguments_;
  std::string id_;
};

/// A Delegation sends one message to an agent, and follows the resulting task until it ends or needs input.
class Delegation {
 public:
  /// All must outlive this.
  Delegation(const Client& client, const UserMessage& message, Peer& caller)
      : client_(client), message_(message), caller_(caller), task_(client.endpoint(), message.task_id()) {}

  /// Sends the message, and returns the result of tools/call. If the call is abandoned, the task is cancelled.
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
