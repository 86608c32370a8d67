#include "gateway/sessions/client_message.hpp"

namespace tenon::gateway {
namespace {

/// PHP and Lua write an empty object this way.
bool is_empty_array(json::View value) {
  return value.is_array() && !json::View(value.raw().substr(1, value.raw().size() - 2)).exists();
}

/// The gateway's questions have numbers as ids, which some clients give back as strings.
json::View without_quotes_if_integer(json::View id) {
  if (!id.is_string()) return id;
  const json::View inside(id.raw().substr(1, id.raw().size() - 2));
  return inside.integer() && json::is_valid(inside.raw()) ? inside : id;
}

/// The object that `arguments` stands for without being one, or an empty text.
std::string object_meant_by(json::View arguments) {
  if (is_empty_array(arguments) || arguments.is("")) return "{}";
  std::string text = arguments.text();
  if (!json::View(text).is_object() || !json::is_valid(text)) text.clear();
  return text;
}

}  // namespace

ClientMessage::ClientMessage(json::View text) : Envelope(text) {
  if (id.is_null() && method.text().starts_with("notifications/")) id = {};
  if (is_response()) id = without_quotes_if_integer(id);
  if (is_empty_array(params)) params = json::View("{}");
  if (method.is("tools/call") || method.is("prompts/get")) correct_arguments();
}

void ClientMessage::correct_arguments() {
  const std::string arguments = object_meant_by(params["arguments"]);
  if (arguments.empty()) return;
  corrected_params_ = std::make_shared<const std::string>(
      json::Object().add_members(params, {"arguments"}).add("arguments", json::View(arguments)).take());
  params = json::View(*corrected_params_);
}

}  // namespace tenon::gateway
