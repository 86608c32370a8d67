// The tool's arguments as an A2A message.
#pragma once

#include "route.hpp"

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

class UserMessage {
 public:
  /// Throws Status::invalid. `arguments` must outlive this.
  explicit UserMessage(json::View arguments);

  /// Empty unless it answers a task.
  std::string task_id() const { return arguments_["task_id"].text(); }

  /// Its id is the same in every dialect.
  std::string in(Dialect dialect) const;

 private:
  json::View arguments_;
  std::string id_;
};

}  // namespace tenon::a2a
