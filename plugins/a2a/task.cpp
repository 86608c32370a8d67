#include "task.hpp"

#include <array>
#include <cctype>
#include <string>
#include <tenon/json.hpp>
#include <tenon/sdk/http_response.hpp>
#include <utility>

#include "route.hpp"

namespace tenon::a2a {
namespace {

/// A Content converts A2A parts, in any dialect, to MCP content blocks.
class Content {
 public:
  explicit Content(Dialect dialect) : wraps_data_(dialect == Dialect::rest_0_3) {}

  /// With `continues`, a text at the start of `parts` carries on the one that came last.
  void add_parts(json::View parts, bool continues = false);
  void add_text(std::string_view text);

  bool empty() const { return blocks_.empty() && open_text_.empty(); }

  /// The content blocks.
  const json::Array& finish();
  /// The value of each data part.
  const json::Array& data() const { return data_; }

 private:
  void add_part(json::View part);
  void close_text();

  bool wraps_data_;
  json::Array blocks_;
  json::Array data_;
  std::string open_text_;
};

/// The first of these members that is there.
json::View first_of(json::View object, std::initializer_list<std::string_view> names);

/// Empty if the part holds no file.
json::Object file_block(json::View part) {
  const json::View file = part["file"].is_object() ? part["file"] : part;
  const std::string type = first_of(file, {"mediaType", "mimeType", "media_type", "mime_type"}).text();
  const std::string name = first_of(file, {"filename", "name"}).text();
  json::Object block;
  if (const json::View url = first_of(file, {"url", "uri", "fileWithUri", "file_with_uri"}); url.is_string()) {
    block.add("type", "resource_link").add("uri", url).add("name", name.empty() ? url.text() : name);
    return block.add_if(!type.empty(), "mimeType", type);
  }
  const json::View bytes = first_of(file, {"raw", "bytes", "fileWithBytes", "file_with_bytes"});
  if (!bytes.is_string()) return block;
  if (type.starts_with("image/") || type.starts_with("audio/")) {
    return block.add("type", type.substr(0, type.find('/'))).add("data", bytes).add("mimeType", type);
  }
  json::Object resource;
  resource.add("uri", "a2a:///" + path_segment(name.empty() ? "file" : name));
  resource.add_if(!type.empty(), "mimeType", type).add("blob", bytes);
  return block.add("type", "resource").add("resource", resource);
}

/// HTTP+JSON 0.3 wraps the value once more.
json::View data_in(json::View part, bool may_be_wrapped) {
  const json::View data = part["data"];
  return may_be_wrapped && data["data"].is_object() && data.members().size() == 1 ? data["data"] : data;
}

json::View first_of(json::View object, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const json::View member = object[name]) return member;
  }
  return {};
}

void Content::add_parts(json::View parts, bool continues) {
  parts.each_item([&](json::View part) {
    if (!std::exchange(continues, false) || !part["text"].is_string()) close_text();
    add_part(part);
  });
}

void Content::add_part(json::View part) {
  if (part["text"].is_string()) {
    open_text_ += part["text"].text();
  } else if (const json::Object file = file_block(part); !file.empty()) {
    blocks_.add(file);
  } else if (part["data"].exists()) {
    const json::View data = data_in(part, wraps_data_);
    data_.add(data);
    add_text(data.raw());
  } else {
    add_text(part.text(part.raw()));  // of no known kind, but not to be lost
  }
}

void Content::add_text(std::string_view text) {
  close_text();
  open_text_ = text;
  close_text();
}

void Content::close_text() {
  if (!open_text_.empty()) blocks_.add(json::Object().add("type", "text").add("text", std::exchange(open_text_, {})));
}

const json::Array& Content::finish() {
  close_text();
  return blocks_;
}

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
  status_parts_ = parts_of(event).raw();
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
    earlier_parts_ = is_agents ? parts_of(message).raw() : "";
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
    earlier_parts_.clear();
  } else if (!status_parts_.empty()) {
    earlier_parts_ = status_parts_;
  }
  state_ = state_named_by(status.is_object() ? status["state"] : status);
  const json::View message = first_of(status, {"message", "update"});
  status_parts_ = message.is_string() ? json::Array().add(message).take() : std::string(parts_of(message).raw());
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
  json::View(status_parts_).each_item([&](json::View part) { text += part["text"].text() + ' '; });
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
  content.add_parts(json::View(status_parts_));
  if (content.empty()) content.add_parts(json::View(earlier_parts_));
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
