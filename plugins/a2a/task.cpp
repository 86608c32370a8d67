#include "task.hpp"

#include <array>
#include <cctype>
#include <tenon/sdk/http_response.hpp>

#include "content.hpp"

namespace tenon::a2a {
namespace {

json::View parts_of(json::View holder) { return first_of(holder, {"parts", "content"}); }

/// With its bookkeeping, or a flood of empty chunks would take many times the limit.
size_t cost_of_chunk(const std::string& chunk) { return sizeof(std::string) + chunk.size(); }

std::string plain_state(std::string state) {
  constexpr std::string_view prefix = "task-state-";
  for (char& c : state) c = c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (state.starts_with(prefix)) state.erase(0, prefix.size());
  return state == "cancelled" ? "canceled" : state;
}

/// Protobuf's JSON may give an enum's number in place of its name.
std::string state_named_by(json::View state) {
  constexpr std::array by_number{"unknown",  "submitted",      "working",  "completed",    "failed",
                                 "canceled", "input-required", "rejected", "auth-required"};
  const auto number = static_cast<size_t>(state.integer().value_or(0));
  return plain_state(state.text(by_number.at(number < by_number.size() ? number : 0)));
}

json::View unwrapped(json::View payload) {
  if (payload["status"] || payload["artifact"] || parts_of(payload)) return payload;
  return first_of(payload,
                  {"task", "message", "msg", "statusUpdate", "artifactUpdate", "status_update", "artifact_update"});
}

}  // namespace

// Events are told by their shape, which all dialects share, and not by a `kind` that may be missing.
Task::Event Task::apply(json::View payload) {
  const json::View event = unwrapped(payload);
  const json::View task_id = first_of(event, {"taskId", "task_id"});
  if (event["artifact"]) {
    read_ids(event, task_id);
    read_artifact(event["artifact"], event["append"].flag());
    return Event::artifact;
  }
  if (event["status"] && event["id"] && !task_id) {
    read_snapshot(event);
    return Event::snapshot;
  }
  if (event["status"]) {
    read_ids(event, task_id);
    read_status(event["status"]);
    return Event::status;
  }
  if (!parts_of(event).is_array()) return Event::unknown;
  read_ids(event, {});
  said_ = parts_of(event).raw();
  return Event::message;
}

void Task::read_ids(json::View object, json::View task_id) {
  if (!task_id.text().empty()) id_ = task_id.text();
  if (std::string id = first_of(object, {"contextId", "context_id"}).text(); !id.empty()) context_id_ = std::move(id);
}

void Task::read_snapshot(json::View task) {
  read_ids(task, task["id"]);
  read_status(task["status"]);
  task["history"].each_item([&](json::View message) {
    const bool is_agents = message["role"].is("agent") || message["role"].is("ROLE_AGENT");
    said_earlier_ = is_agents ? parts_of(message).raw() : "";
  });
  const std::vector<json::View> artifacts = task["artifacts"].items();
  if (artifacts.empty()) return;
  artifacts_.clear();
  artifact_index_.clear();
  artifact_bytes_ = 0;
  for (const json::View artifact : artifacts) read_artifact(artifact, false);
}

void Task::read_status(json::View status) {
  // A question that has been answered must not pass for the answer.
  if (waits_for_user()) {
    said_earlier_.clear();
  } else if (!said_.empty()) {
    said_earlier_ = said_;
  }
  state_ = state_named_by(status.is_object() ? status["state"] : status);
  const json::View message = first_of(status, {"message", "update"});
  said_ = message.is_string() ? json::Array().add(message).take() : std::string(parts_of(message).raw());
}

void Task::read_artifact(json::View artifact, bool append) {
  const std::string id = first_of(artifact, {"artifactId", "artifact_id"}).text();
  const auto [entry, is_new] = artifact_index_.emplace(id, artifacts_.size());
  if (is_new) artifact_bytes_ += id.size();
  if (is_new || (id.empty() && !append)) {
    entry->second = artifacts_.size();
    artifacts_.emplace_back();
  }
  Chunks& chunks = artifacts_[entry->second];
  if (!append) {
    for (const std::string& chunk : chunks) artifact_bytes_ -= cost_of_chunk(chunk);
    chunks.clear();
  }
  const json::View parts = parts_of(artifact);
  artifact_bytes_ += cost_of_chunk(chunks.emplace_back(parts ? parts.raw() : "[]"));
  if (artifact_bytes_ > endpoint_.max_message_bytes()) throw endpoint_.message_too_large();
}

std::string Task::progress() const {
  std::string text;
  json::View(said_).each_item([&](json::View part) { text += part["text"].text() + ' '; });
  text = sdk::one_line(text);
  return text.empty() ? state_ : text;
}

std::string Task::follow_up_note() const {
  std::string note =
      state_ == "auth-required" ? "The agent needs authorization. Once it has that" : "To answer the agent";
  note += ", call this tool again with task_id " + json::encode(id_);
  if (!context_id_.empty()) note += " and context_id " + json::encode(context_id_);
  return note + '.';
}

std::string Task::result(Dialect dialect) const {
  Content content(dialect);
  if (has_failed()) content.add_text(state_ == "failed" ? "The task failed." : "The task was " + state_ + '.');
  for (const Chunks& chunks : artifacts_) {
    for (const std::string& chunk : chunks) content.add_parts(json::View(chunk), &chunk != &chunks.front());
  }
  content.add_parts(json::View(said_));
  if (content.empty()) content.add_parts(json::View(said_earlier_));
  if (waits_for_user()) content.add_text(follow_up_note());
  if (content.empty()) content.add_text("The task was completed, with no output.");

  json::Object facts;
  facts.add("state", state_).add_if(!context_id_.empty(), "context_id", context_id_);
  facts.add_if(!id_.empty(), "task_id", id_).add_if(!content.data().empty(), "data", content.data());
  return json::Object()
      .add("content", content.finish())
      .add("structuredContent", facts)
      .add_if(has_failed() || state_ == "auth-required", "isError", true)
      .take();
}

}  // namespace tenon::a2a
