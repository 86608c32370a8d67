#include "delegation.hpp"

#include <random>

namespace tenon::a2a {
namespace {

std::string random_uuid() {
  constexpr std::string_view hex = "0123456789abcdef";
  std::random_device random;
  std::string uuid = "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx";
  for (char& c : uuid) c = c == 'x' ? hex[random() % hex.size()] : c;
  return uuid;
}

void require_argument(bool holds, const char* complaint) {
  if (!holds) throw Error(Status::invalid, complaint, "See the tool's input schema.").before_it_ran();
}

json::Object part_of_kind(std::string_view kind, Dialect dialect) {
  return json::Object().add_if(dialect == Dialect::rpc_0_3, "kind", kind);
}

json::Object file_part(json::View file, Dialect dialect) {
  const auto spelled = [&](const char* url, const char* bytes, const char* type, const char* name) {
    json::Object fields;
    for (const auto& [key, ours] : {std::pair{url, "url"}, {bytes, "base64"}, {type, "mime_type"}, {name, "name"}}) {
      fields.add_if(key != nullptr && !file[ours].text().empty(), key ? key : "", file[ours]);
    }
    return fields;
  };
  if (!is_legacy(dialect)) return spelled("url", "raw", "mediaType", "filename");
  return part_of_kind("file", dialect)
      .add("file", is_rpc(dialect) ? spelled("uri", "bytes", "mimeType", "name")
                                   : spelled("fileWithUri", "fileWithBytes", "mimeType", nullptr));
}

}  // namespace

UserMessage::UserMessage(json::View arguments) : arguments_(arguments), id_(random_uuid()) {
  require_argument(arguments["message"].is_string(), "`message` must be given, as a text");
  for (const char* key : {"context_id", "task_id"}) {
    require_argument(!arguments[key] || arguments[key].is_string(), "`context_id` and `task_id` must be texts");
  }
  require_argument(!arguments["data"] || arguments["data"].is_object(), "`data` must be an object");
  require_argument(!arguments["files"] || arguments["files"].is_array(), "`files` must be a list");
  arguments["files"].each_item([](json::View file) {
    require_argument(file["url"].text().empty() != file["base64"].text().empty(),
                     "each of `files` must have either `url` or `base64`");
  });
}

std::string UserMessage::in(Dialect dialect) const {
  json::Array parts;
  parts.add(part_of_kind("text", dialect).add("text", arguments_["message"]));
  if (const json::View data = arguments_["data"]) {
    json::Object part = part_of_kind("data", dialect).add("data", data);
    parts.add(dialect == Dialect::rest_0_3 ? json::Object().add("data", part) : part);
  }
  arguments_["files"].each_item([&](json::View file) { parts.add(file_part(file, dialect)); });

  const std::string context_id = arguments_["context_id"].text();
  return part_of_kind("message", dialect)
      .add("messageId", id_)
      .add("role", dialect == Dialect::rpc_0_3 ? "user" : "ROLE_USER")
      .add_if(!context_id.empty(), "contextId", context_id)
      .add_if(!task_id().empty(), "taskId", task_id())
      .add(dialect == Dialect::rest_0_3 ? "content" : "parts", parts)
      .take();
}

namespace {

constexpr Millis first_poll_pause(50);
constexpr Millis longest_poll_pause(2000);
constexpr Millis poll_report_interval(5000);
constexpr Millis time_to_cancel(2000);
constexpr int max_refused_polls = 3;

/// Whether the way to the agent failed, which says nothing about its task.
bool is_transport_failure(const Error& error) {
  const int http = error.http_status;
  return error.status == Status::unavailable || http == 408 || http == 429 || http > 501;
}

/// The agent's store may lag or stumble, and another of its replicas may not know the task yet.
bool may_be_temporary(const Error& error) {
  constexpr int64_t internal_error = -32603;
  return error.status == Status::protocol || error.http_status == 500 || is_unknown_task(error) ||
         json::View(error.detail)["code"].integer() == internal_error;
}

}  // namespace

std::string Delegation::run(const Route& route, bool streaming, Call call) {
  try {
    send(route, streaming, call);
    poll(route, call);
  } catch (Error& error) {
    const bool given_up =
        error.status == Status::cancelled || error.status == Status::timeout || error.status == Status::too_large;
    if (accepted_) error.not_run = false;
    if (given_up && !error.not_run && !task_.id().empty()) cancel(route);
    throw;
  }
  return task_.result(route.dialect);
}

void Delegation::send(const Route& route, bool streaming, Call call) {
  // A task that is being answered may at first still show the state in which it asked.
  const bool is_answer = !message_.task_id().empty();
  const Delivery unstreamed = is_answer ? Delivery::when_done : Delivery::at_once;
  Task::Event last = Task::Event::unknown;
  const auto take = [&](json::View payload) {
    const Task::Event event = task_.apply(payload);
    if (event == Task::Event::unknown) return true;
    last = event;
    accepted_ = true;
    if (event == Task::Event::message && task_.id().empty()) return false;
    if (is_answer && task_.waits_for_user() && event != Task::Event::status) return true;
    if (task_.has_stopped()) return false;
    report(true);
    return true;
  };

  const std::string message = message_.in(route.dialect);
  try {
    client_.exchange(send_request(route, json::View(message), streaming ? Delivery::stream : unstreamed), take, call);
  } catch (const Error& error) {
    const bool is_cut = error.status == Status::unavailable || error.status == Status::protocol;
    if (!is_cut || !accepted_ || task_.id().empty()) throw;
    return;  // the task outlives its stream
  }
  if (last == Task::Event::message) task_.complete();
  if (!accepted_ || (!task_.has_stopped() && task_.id().empty())) {
    throw Error(Status::protocol, route.url.display() + " answered with neither a message nor a task",
                "Check that `url` leads to an A2A agent.");
  }
}

void Delegation::poll(const Route& route, Call call) {
  const auto take = [&](json::View payload) {
    if (task_.apply(payload) == Task::Event::unknown) {
      throw Error(Status::protocol, "the agent was asked for its task, and answered with something else");
    }
    return false;
  };
  int refusals = 0;
  for (Millis pause = first_poll_pause; !task_.has_stopped(); pause = std::min(pause * 3 / 2, longest_poll_pause)) {
    call.sleep(pause);
    try {
      client_.exchange(get_request(route, task_.id()), take, call);
      refusals = 0;
      if (!task_.has_stopped()) report(std::chrono::steady_clock::now() - reported_at_ >= poll_report_interval);
    } catch (const Error& error) {
      const bool is_temporary =
          is_transport_failure(error) || (may_be_temporary(error) && ++refusals <= max_refused_polls);
      if (!is_temporary) throw;
      client_.endpoint().log(LogLevel::info, "could not fetch the task, and will try again: " + error.message);
      pause *= 2;
    }
  }
}

void Delegation::cancel(const Route& route) const {
  try {
    client_.exchange(
        cancel_request(route, task_.id()), [](json::View) { return false; }, CallScope(time_to_cancel));
  } catch (const Error& error) {
    client_.endpoint().log(LogLevel::warning, "could not cancel the task " + task_.id() + ": " + error.message);
  }
}

void Delegation::report(bool even_if_unchanged) {
  std::string text = task_.progress();
  if (!even_if_unchanged && text == last_report_) return;
  caller_.notify("notifications/progress", json::Object().add("progress", ++reports_).add("message", text).view());
  last_report_ = std::move(text);
  reported_at_ = std::chrono::steady_clock::now();
}

}  // namespace tenon::a2a
