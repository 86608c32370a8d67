#include "chat/api_format.hpp"

#include <algorithm>
#include <tenon/sdk/event_stream.hpp>
#include <utility>

#include "chat/provider_error.hpp"

namespace tenon::chat {
namespace {

/// Whether a member of `llm.body` would make this request invalid, or raise a server's limit.
bool must_be_ignored(std::string_view name, json::View value, const Request& request) {
  if (name == "tool_choice" || name == "parallel_tool_calls") return !request.has_tools();
  const bool is_limit = name == "max_tokens" || name == "max_completion_tokens" || name == "max_output_tokens";
  return is_limit && request.is_sampling && std::cmp_greater(value.integer().value_or(0), request.max_tokens);
}

json::Array joined_lists(json::View own, json::View extra) {
  json::Array all;
  const std::vector<json::View> more = extra.items();
  own.each_item([&](json::View item) {
    if (std::ranges::none_of(more, [&](json::View one) { return one.raw() == item.raw(); })) all.add(item);
  });
  for (const json::View item : more) all.add(item);
  return all;
}

Error no_model_answer() {
  return {Status::protocol, "the answer is no event stream, and no reply in JSON",
          "Check llm.base_url, llm.type and llm.api."};
}

/// The first bytes that are not all blank. Empty at the end.
std::string_view first_bytes(HttpResponse& response, Call call) {
  std::string_view bytes = response.read(call);
  for (; !bytes.empty() && !json::View(bytes).exists(); bytes = response.read(call)) call.check();
  return bytes;
}

Reply read_whole_answer(const ModelConnection& connection, const std::string& text, ReplyReader& reader) {
  if (!json::is_valid(text)) throw no_model_answer();
  if (auto failure = error_in_event(connection, {}, json::View(text))) throw std::move(*failure);
  reader.take_whole(json::View(text));
  std::optional<Reply> reply = reader.finish(false);
  if (!reply) throw no_model_answer();
  return std::move(*reply);
}

/// A connection that breaks after the model has finished has cost nothing.
std::optional<sdk::SseEvent> next_event(sdk::EventStream& events, const ReplyReader& reader, Call call) try {
  return reader.has_last_event() ? std::nullopt : events.next(call);
} catch (const Error& error) {
  if (!reader.is_complete() || error.status == Status::cancelled) throw;
  return std::nullopt;
}

/// Returns the text that it adds. Data that is no object is a heartbeat, unless the event is called an error.
std::string take_event(const ModelConnection& connection, const sdk::SseEvent& event, ReplyReader& reader) {
  const json::View data(event.data);
  if (data.is_object() && !json::is_valid(event.data))
    throw Error(Status::protocol, "the stream has an event that is no JSON");
  const std::string type = data["type"].text(event.type);
  if (auto failure = error_in_event(connection, event.type == "error" ? event.type : type, data))
    throw std::move(*failure);
  return data.is_object() ? reader.take(type, data) : "";
}

}  // namespace

const ApiFormat& format_of(ModelApi api) {
  switch (api) {
    case ModelApi::responses: return responses_format();
    case ModelApi::messages: return anthropic_format();
    default: return completions_format();
  }
}

std::string request_body(const ModelConnection& connection, const Request& request) {
  const ModelSettings& settings = connection.access.settings;
  json::Object own;
  own.add("model", settings.model).add("stream", true);
  if (settings.temperature) own.add("temperature", *settings.temperature);
  format_of(connection.api).complete_body(own, request, connection);

  const json::View extra(connection.body);
  json::Object body;
  for (const auto& [name, value] : own.view().members()) {
    const json::View change = extra[name];
    if (change.is_null()) continue;
    if (!change || must_be_ignored(name, change, request)) {
      body.add(name, value);
    } else if (value.is_array() && change.is_array()) {
      body.add(name, joined_lists(value, change));
    } else {
      body.add(name, change);
    }
  }
  for (const auto& [name, value] : extra.members())
    body.add_if(value && !must_be_ignored(name, value, request) && !own.view()[name], name, value);
  return body.take();
}

// The first bytes tell the form, since imitations and proxies get Content-Type wrong.
Reply read_reply(const ModelConnection& connection, HttpResponse response,
                 const std::function<void(std::string_view)>& on_event, Call call) {
  const Endpoint& endpoint = connection.access.endpoint;
  const std::unique_ptr<ReplyReader> reader = format_of(connection.api).reader();
  const std::string_view first = first_bytes(response, call);
  if (json::View(first).is_object()) {
    std::string text(first);
    text += response.read_all(endpoint.max_message_bytes(), call);
    return read_whole_answer(connection, text, *reader);
  }

  const bool is_called_stream = response.has_type(sdk::event_stream_type);
  sdk::EventStream events(std::move(response), endpoint, {}, first);
  size_t bytes = 0;
  bool has_end_mark = false;
  for (;;) {
    const std::optional<sdk::SseEvent> event = next_event(events, *reader, call);
    if (!event) break;
    if (bytes += event->data.size(); bytes > endpoint.max_message_bytes()) throw endpoint.message_too_large();
    has_end_mark = json::View(event->data).raw() == "[DONE]";
    if (has_end_mark) break;
    on_event(take_event(connection, *event, *reader));
  }
  if (bytes == 0 && !is_called_stream) throw no_model_answer();
  std::optional<Reply> reply = reader->finish(has_end_mark);
  if (!reply)
    throw Error(Status::unavailable, "the reply was cut short", "No tool of that reply was called. Try again.");
  return std::move(*reply);
}

}  // namespace tenon::chat
