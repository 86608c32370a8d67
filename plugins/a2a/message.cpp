#include "message.hpp"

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

}  // namespace tenon::a2a
