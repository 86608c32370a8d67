#include "chat/request_body.hpp"

#include <algorithm>
#include <utility>

namespace tenon::chat {
namespace {

/// Whether a member of `llm.body` would make this request invalid, or raise a server's limit.
bool is_unfit(std::string_view name, json::View value, const Request& request) {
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

}  // namespace

const Wire& wire_of(ModelApi api) {
  switch (api) {
    case ModelApi::responses: return responses_wire();
    case ModelApi::messages: return anthropic_wire();
    default: return completions_wire();
  }
}

std::string request_body(const ModelConnection& connection, const Request& request) {
  const ModelSettings& settings = connection.access.settings;
  json::Object own;
  own.add("model", settings.model).add("stream", true);
  if (settings.temperature) own.add("temperature", *settings.temperature);
  wire_of(connection.api).complete_body(own, request, connection);

  const json::View extra(connection.body);
  json::Object body;
  for (const auto& [name, value] : own.view().members()) {
    const json::View change = extra[name];
    if (change.is_null()) continue;
    if (!change || is_unfit(name, change, request)) {
      body.add(name, value);
    } else if (value.is_array() && change.is_array()) {
      body.add(name, joined_lists(value, change));
    } else {
      body.add(name, change);
    }
  }
  for (const auto& [name, value] : extra.members())
    body.add_if(value && !is_unfit(name, value, request) && !own.view()[name], name, value);
  return body.take();
}

}  // namespace tenon::chat
