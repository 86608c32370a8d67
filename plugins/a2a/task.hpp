#pragma once

#include <map>
#include <string>
#include <tenon/endpoint.hpp>
#include <tenon/json.hpp>
#include <vector>

#include "route.hpp"

namespace tenon::a2a {

/// A Task accumulates what an agent has answered so far, in any dialect, and turns it into a tool result.
class Task {
 public:
  enum class Event { unknown, snapshot, message, status, artifact };

  /// `id` is empty unless the task exists already.
  Task(Endpoint endpoint, std::string id) : endpoint_(endpoint), id_(std::move(id)) {}

  /// Takes in a task, a message or an update. Throws Status::too_large once the artifacts are past the limit.
  Event apply(json::View payload);

  /// Takes the last message for the agent's whole answer.
  void complete() { state_ = "completed"; }

  const std::string& id() const { return id_; }
  bool waits_for_user() const { return state_ == "input-required" || state_ == "auth-required"; }
  /// Whether the agent will do no more of its own accord.
  bool has_stopped() const { return state_ == "completed" || has_failed() || waits_for_user(); }

  /// One line that describes its progress.
  std::string progress() const;

  /// The result of tools/call.
  std::string result(Dialect dialect) const;

 private:
  /// Lists of parts, as JSON. Each after the first continues the one before it.
  using Chunks = std::vector<std::string>;

  bool has_failed() const { return state_ == "failed" || state_ == "rejected" || state_ == "canceled"; }
  void read_ids(json::View object, json::View task_id);
  void read_snapshot(json::View task);
  void read_status(json::View status);
  void read_artifact(json::View artifact, bool append);
  std::string follow_up_note() const;

  Endpoint endpoint_;
  std::string id_;
  std::string context_id_;
  std::string state_ = "submitted";  ///< As 0.3 spells it.
  std::string status_parts_;         ///< The parts of the present status's message.
  std::string earlier_parts_;        ///< Those of the last message before it.
  std::vector<Chunks> artifacts_;
  std::map<std::string, size_t> artifact_index_;
  size_t artifact_bytes_ = 0;
};

}  // namespace tenon::a2a
