// The rules for the requests and notifications that a server sends to a client, elicitation and sampling among them.

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <tenon/digest.hpp>
#include <tenon/mcp/protocol.hpp>
#include <tenon/schema.hpp>
#include <tenon/text.hpp>
#include <utility>
#include <vector>

#include "gateway/outgoing/outgoing.hpp"

namespace tenon::gateway::outgoing {
namespace {

Edit titled_choice(View value, RepairContext& context) {
  static constexpr std::array members{required("const", identifier), Member{"title", string}};
  return repair_object(value, members, context).then(value, [](View choice) {
    return choice["title"] ? Edit() : json::set_member(choice, "title", choice["const"]);
  });
}

Edit choices_of_list(View items, RepairContext& context) {
  static constexpr std::array titled{required("anyOf", array_of<titled_choice>)};
  static constexpr std::array plain{required("enum", array_of<identifier>)};
  if (items["anyOf"]) return repair_object(items, titled, context);
  return repair_object(items, plain, context).then(items, [](View repaired) {
    return repaired["type"].is("string") ? Edit() : json::set_member(repaired, "type", "string");
  });
}

/// As revision 2025-06-18 gives titles to choices.
Edit with_enum_names(View field) {
  if (!field["oneOf"]) return {};
  std::vector<View> values;
  std::vector<View> titles;
  field["oneOf"].each_item([&](View choice) {
    values.push_back(choice["const"]);
    titles.push_back(choice["title"]);
  });
  return Edit::to(json::Object()
                      .add_members(field, {"oneOf", "enum", "enumNames"})
                      .add("enum", values)
                      .add("enumNames", titles)
                      .take());
}

Edit typed_field(View field, RepairContext& context) {
  static constexpr std::array<std::string_view, 4> formats{"email", "uri", "date", "date-time"};
  static constexpr std::array texts{Member{"default", string}, Member{"format", one_of<formats>},
                                    Member{"enum", array_of<identifier>}, Member{"enumNames", array_of<string>},
                                    Member{"oneOf", array_of<titled_choice>}};
  static constexpr std::array numbers{Member{"default", number}};
  static constexpr std::array flags{Member{"default", boolean}};
  static constexpr std::array lists{required("items", choices_of_list), Member{"default", array_of<string>}};
  const View type = field["type"];
  const bool has_choice_fields = context.has(since::choice_fields);
  if (type.is("number") || type.is("integer")) return repair_object(field, numbers, context);
  if (type.is("boolean")) return repair_object(field, flags, context);
  if (type.is("array") && has_choice_fields) return repair_object(field, lists, context);
  if (!type.is("string")) return Edit::remove();
  return repair_object(field, texts, context).then(field, [&](View repaired) {
    return has_choice_fields ? Edit() : with_enum_names(repaired);
  });
}

/// Generators write an optional value as a union with null, and may leave out the type of a choice.
Edit with_one_type(View field) {
  if (field["type"].is_string()) return {};
  std::vector<std::string> types = field["type"].texts();
  std::erase(types, "null");
  if (types.size() == 1) return json::set_member(field, "type", types.front());
  std::vector<View> branches = field["anyOf"].items();
  std::erase_if(branches, [](View branch) { return branch["type"].is("null"); });
  if (branches.size() == 1) {
    std::map<std::string, View> merged;
    for (const auto& [keyword, value] : branches.front().members()) merged[keyword] = value;
    for (const auto& [keyword, value] : field.members()) merged[keyword] = value;
    merged.erase("anyOf");
    return Edit::to(json::Object().add_each(merged).take());
  }
  return field["enum"].texts().empty() && !field["oneOf"] ? Edit() : json::set_member(field, "type", "string");
}

Edit form_field(View field, RepairContext& context) {
  return with_one_type(field).then(field, [&](View typed) { return typed_field(typed, context); });
}

Edit form_schema(View value, RepairContext& context) {
  static constexpr std::array<std::string_view, 1> object_type{"object"};
  static constexpr std::array members{required("type", one_of<object_type>, R"("object")"),
                                      required("properties", map_of<form_field>, "{}")};
  if (!value.is_object()) return Edit::remove();
  return repair_schema(value).then(value, [&](View schema) { return repair_object(schema, members, context); });
}

Edit form_elicitation(View params, RepairContext& context) {
  static constexpr std::array<std::string_view, 1> form_mode{"form"};
  static constexpr std::array task{Member{"ttl", integer}};
  static constexpr std::array members{Member{"mode", one_of<form_mode>}, required("message", string),
                                      required("requestedSchema", form_schema, R"({"type":"object","properties":{}})"),
                                      Member{"task", object_of<task>}, Member{"_meta", message_meta}};
  Edit edit = repair_object(params, members, context);
  if (!edit.changes() || edit.removes()) return edit;
  const View schema = edit.view(params)["requestedSchema"];
  std::set<std::string> lost;
  params["requestedSchema"]["properties"].each_member([&](View name, View) { lost.insert(name.text()); });
  schema["properties"].each_member([&](View name, View) { lost.erase(name.text()); });
  for (const std::string& name : schema["required"].texts()) {
    if (lost.contains(name))
      return context.refuse("revision " + std::string(context.revision) + " has no field such as `" +
                            excerpt(name, 64) + '`');
  }
  return edit;
}

/// One with a scheme, and with a host after `//`.
Edit absolute_url(View value, RepairContext& /*context*/) {
  const std::string url = value.text();
  const size_t colon = url.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+.-");
  if (colon == 0 || colon == std::string::npos || url[colon] != ':' || url.find_first_of("0123456789+.-") == 0)
    return Edit::remove();
  if (url.compare(colon, 3, "://") != 0) return url.size() > colon + 1 ? Edit() : Edit::remove();
  const size_t end_of_host = std::min(url.find_first_of("/?#", colon + 3), url.size());
  return end_of_host > colon + 3 && url.find_first_of(" <>^|", colon) >= end_of_host ? Edit() : Edit::remove();
}

Edit sampled_block(View block, RepairContext& context) {
  static constexpr std::array tool_use{required("id", string), required("name", identifier),
                                       required("input", any_object, "{}"), Member{"_meta", any_object}};
  static constexpr std::array tool_result{
      required("toolUseId", string), required("content", array_of<content_block>, "[]"),
      Member{"structuredContent", structured_content}, Member{"isError", boolean}, Member{"_meta", any_object}};
  const View type = block["type"];
  if (context.has(since::sampling_tools) && (type.is("tool_use") || type.is("tool_result"))) {
    Edit edit =
        type.is("tool_use") ? repair_object(block, tool_use, context) : repair_object(block, tool_result, context);
    if (!edit.removes()) return edit;
  }
  if (type.is("audio") && !context.has(since::audio))
    return Edit::to(text_block("[Audio is left out: this revision of MCP has none.]"));
  if (type.is("resource") || type.is("resource_link")) return Edit::to(text_block(block.raw()));
  return content_block(block, context);
}

Edit sampled_content(View content, RepairContext& context) {
  return content.is_array() ? repair_array(content, sampled_block, context) : sampled_block(content, context);
}

Edit sampled_messages(View value, RepairContext& context) {
  static constexpr std::array message{required("role", role, R"("user")"), required("content", sampled_content),
                                      Member{"_meta", any_object}};
  return repair_array(value, object_of<message>, context).then(value, [&](View messages) {
    return context.has(since::sampling_tools) ? Edit() : with_one_block_each(messages);
  });
}

/// The params of `sampling/createMessage`.
Edit sampling(View params, RepairContext& context) {
  static constexpr std::array hint{Member{"name", string}};
  static constexpr std::array preferences{Member{"hints", array_of<object_of<hint>>}, Member{"costPriority", fraction},
                                          Member{"speedPriority", fraction}, Member{"intelligencePriority", fraction}};
  static constexpr std::array<std::string_view, 3> contexts{"none", "thisServer", "allServers"};
  static constexpr std::array<std::string_view, 3> modes{"auto", "required", "none"};
  static constexpr std::array tool_choice{Member{"mode", one_of<modes>}};
  static constexpr std::array task{Member{"ttl", integer}};
  static constexpr std::array members{required("messages", sampled_messages),
                                      required("maxTokens", integer),
                                      Member{"modelPreferences", object_of<preferences>},
                                      Member{"systemPrompt", string},
                                      Member{"includeContext", one_of<contexts>},
                                      Member{"temperature", number},
                                      Member{"stopSequences", array_of<string>},
                                      Member{"metadata", any_object},
                                      Member{"tools", array_of<tool>},
                                      Member{"toolChoice", object_of<tool_choice>},
                                      Member{"task", object_of<task>},
                                      Member{"_meta", message_meta}};
  return repair_object(params, members, context);
}

constexpr std::array any_params{Member{"_meta", message_meta}};

/// Logging libraries have their own names for some levels.
Edit log_level(View value, RepairContext& /*context*/) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 4> synonyms{
      {{"warn", "warning"}, {"fatal", "critical"}, {"trace", "debug"}, {"verbose", "debug"}}};
  for (const auto& [word, level] : synonyms) {
    if (equal_ignoring_case(value.text(), word)) return Edit::to(json::quote(level));
  }
  return repair_enum(value, mcp::log_levels);
}

Edit integer_or_null(View value, RepairContext& /*context*/) {
  return value.is_null() ? Edit() : json::as_integer(value);
}

Edit repair_notification(std::string_view method, View params, RepairContext& context) {
  static constexpr std::array progress{required("progress", number), Member{"total", number}, Member{"message", string},
                                       Member{"_meta", message_meta}};
  static constexpr std::array log{required("level", log_level, R"("info")"), Member{"logger", string},
                                  required("data", any_value, "null"), Member{"_meta", message_meta}};
  static constexpr std::array completed{required("elicitationId", string), Member{"_meta", message_meta}};
  if (method == "notifications/progress") return repair_object(params, progress, context);
  if (method == "notifications/message") return repair_object(params, log, context);
  if (method == "notifications/elicitation/complete")
    return context.has(since::url_elicitation) ? repair_object(params, completed, context) : Edit::remove();
  if (method == "notifications/tasks/status")
    return context.has(since::tasks) ? task_state(params, context) : Edit::remove();
  // The ids that a server knows mean nothing to the client.
  if (method == "notifications/cancelled") return Edit::remove();
  return params.is_object() ? repair_object(params, any_params, context) : Edit::to("{}");
}

}  // namespace

Edit url_elicitation(View params, RepairContext& context) {
  static constexpr std::array<std::string_view, 1> url_mode{"url"};
  static constexpr std::array task{Member{"ttl", integer}};
  static constexpr std::array members{required("mode", one_of<url_mode>, R"("url")"),
                                      required("url", absolute_url),
                                      required("message", string, R"("")"),
                                      Member{"elicitationId", string},
                                      Member{"task", object_of<task>},
                                      Member{"_meta", message_meta}};
  return repair_object(params, members, context).then(params, [&](View repaired) {
    // Revision 2026-07-28 dropped this id, which the one before it requires.
    if (repaired["elicitationId"] || context.revision == mcp::stateless_revision) return Edit();
    return json::set_member(repaired, "elicitationId", random_hex(16));
  });
}

Edit elicitation(View params, RepairContext& context) {
  const bool is_url_mode =
      equal_ignoring_case(params["mode"].text(), "url") || (params["url"] && !params["requestedSchema"]);
  if (!is_url_mode) return form_elicitation(params, context);
  if (context.has(since::url_elicitation)) return url_elicitation(params, context);
  return context.refuse("revision " + std::string(context.revision) + " can't ask for a page to be visited");
}

Edit task_state(View value, RepairContext& context) {
  static constexpr std::array<std::string_view, 5> statuses{"working", "input_required", "completed", "failed",
                                                            "cancelled"};
  static constexpr std::array members{required("taskId", identifier),
                                      required("status", one_of<statuses>),
                                      required("ttl", integer_or_null, "null"),
                                      required("createdAt", string, R"("")"),
                                      required("lastUpdatedAt", string, R"("")"),
                                      Member{"pollInterval", integer},
                                      Member{"statusMessage", string},
                                      Member{"_meta", message_meta}};
  return repair_object(value, members, context);
}

std::string request_params(std::string_view revision, std::string_view method, View params) {
  RepairContext context{.revision = revision};
  Rule rule = object_of<any_params>;
  if (method == "elicitation/create") {
    rule = elicitation;
  } else if (method == "sampling/createMessage") {
    rule = sampling;
  } else if (!params.is_object()) {
    return {};
  }
  const Edit edit = rule(params, context);
  if (edit.removes())
    throw Error(Status::invalid,
                "the server's " + std::string(method) + " can't be sent to the client: " + context.cause);
  return as_utf8(std::string(edit.view(params).raw()));
}

std::optional<std::string> notification_params(std::string_view revision, std::string_view method, View params) {
  RepairContext context{.revision = revision};
  const Edit edit = repair_notification(method, params, context);
  if (edit.removes()) return std::nullopt;
  return as_utf8(std::string(edit.view(params).raw()));
}

}  // namespace tenon::gateway::outgoing
