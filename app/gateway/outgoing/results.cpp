// The rules for the result of each MCP method, and result_for(), which applies them.
#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <tenon/mcp/protocol.hpp>
#include <tenon/misnamed_members.hpp>
#include <tenon/task.hpp>
#include <tenon/text.hpp>
#include <utility>
#include <vector>

#include "gateway/outgoing/outgoing.hpp"

namespace tenon::gateway::outgoing {
namespace {

constexpr Member result_meta{"_meta", message_meta};

/// An item of a list, whose losses are put on record under its name.
template <Rule item>
Edit listed(View value, RepairContext& context) {
  const size_t known = context.omissions.size();
  Edit edit = item(value, context);
  if (edit.removes()) {
    context.omissions.resize(known);
    context.omissions.push_back({.cause = "left out: " + context.cause});
  }
  for (size_t index = known; index < context.omissions.size(); ++index)
    context.omissions[index].item = excerpt(value["name"].text(value.raw()), 128);
  return edit;
}

template <Rule item>
constexpr auto page_of(std::string_view key) {
  return std::array{required(key, item, "[]"), Member{"nextCursor", string}, result_meta};
}

Edit tool_list(View value, RepairContext& context) {
  return repair_array(value, listed<tool>, context).then(value, [&](View tools) {
    return context.has(since::any_structure) ? Edit() : without_clashing_schemas(tools, context);
  });
}

Edit prompt_argument(View value, RepairContext& context) {
  static constexpr std::array members{required("name", string), Member{"title", string}, Member{"description", string},
                                      Member{"required", boolean}};
  if (value.is_string()) return Edit::to(json::Object().add("name", value).take());
  return repair_object(value, members, context);
}

constexpr std::array prompt_members{required("name", identifier),  Member{"title", string},
                                    Member{"description", string}, Member{"arguments", array_of<prompt_argument>},
                                    Member{"icons", icons},        Member{"_meta", any_object}};

Edit prompt_messages(View value, RepairContext& context) {
  static constexpr std::array message{required("role", role, R"("user")"), required("content", content_block)};
  return json::as_array(value).then(value, with_one_block_each).then(value, [&](View messages) {
    return repair_array(messages, object_of<message>, context);
  });
}

Edit with_error_flag(View result) {
  if (!error_flag_of(result).flag() || result["isError"]) return {};
  return json::set_member(result, "isError", true);
}

Edit call_result(View result, RepairContext& context) {
  static constexpr std::array members{required("content", array_of<content_block>, "[]"),
                                      Member{"structuredContent", structured_content}, Member{"isError", boolean},
                                      result_meta};
  Edit edit = repair_object(result, members, context).then(result, with_error_flag);
  if (!edit.changes() || !json::is_empty_container(edit.view(result)["content"])) return edit;
  // `toolResult` is from before the first revision.
  const View data = result["structuredContent"] ? result["structuredContent"] : result["toolResult"];
  if (!data) return edit;
  const std::string copy = text_block(data.text(data.raw()));
  return json::set_member(edit.view(result), "content", json::Array().add(View(copy)));
}

/// Whether a block has the type `text` and a string for it, and nothing else.
bool is_plain_text_block(View block) {
  bool has_type = false;
  bool has_text = false;
  bool has_more = false;
  block.each_member([&](View key, View value) {
    if (key.is("type") && value.is("text")) {
      has_type = true;
    } else if (key.is("text") && value.is_string()) {
      has_text = true;
    } else {
      has_more = true;
    }
  });
  return has_type && has_text && !has_more;
}

/// Whether it is the usual result of a tool, valid in every revision. This takes far less time than the rules do.
bool is_plain_call_result(View result) {
  bool has_content = false;
  bool is_plain = true;
  result.each_member([&](View key, View value) {
    if (key.is("content") && value.is_array()) {
      has_content = true;
      value.each_item([&](View block) { is_plain = is_plain && is_plain_text_block(block); });
    } else {
      is_plain = is_plain && ((key.is("isError") && value.is_bool()) ||
                              (key.is("structuredContent") && value.is_object()) || key.is("resultType"));
    }
  });
  return has_content && is_plain;
}

Edit call_result_or_task(View result, RepairContext& context) {
  if (is_plain_call_result(result)) return {};
  static constexpr std::array started{required("task", task_state), result_meta};
  const bool is_task = result["task"] && context.request_params["task"];
  return is_task ? repair_object(result, started, context) : call_result(result, context);
}

Edit completion(View value, RepairContext& context) {
  static constexpr std::array members{required("values", array_of<string>, "[]"), Member{"total", integer},
                                      Member{"hasMore", boolean}};
  return repair_object(value, members, context).then(value, [](View repaired) {
    constexpr size_t most_values = 100;
    std::vector<View> values = repaired["values"].items();
    if (values.size() <= most_values) return Edit();
    values.resize(most_values);
    return Edit::to(
        json::Object().add_members(repaired, {"values", "hasMore"}).add("values", values).add("hasMore", true).take());
  });
}

/// Some servers write `true` for a capability that has no settings.
template <Rule settings>
Edit capability(View value, RepairContext& context) {
  return value.flag() ? Edit::to("{}") : settings(value, context);
}

Edit server_capabilities(View value, RepairContext& context) {
  static constexpr Rule plain = capability<any_object>;
  static constexpr std::array list{Member{"listChanged", boolean}, Member{"subscribe", boolean}};
  static constexpr std::array tool_requests{Member{"call", plain}};
  static constexpr std::array requests{Member{"tools", object_of<tool_requests>}};
  static constexpr std::array tasks{Member{"list", plain}, Member{"cancel", plain},
                                    Member{"requests", object_of<requests>}};
  static constexpr std::array members{Member{"tools", capability<object_of<list>>},
                                      Member{"prompts", capability<object_of<list>>},
                                      Member{"resources", capability<object_of<list>>},
                                      Member{"logging", plain},
                                      Member{"completions", plain},
                                      Member{"tasks", object_of<tasks>},
                                      Member{"experimental", map_of<plain>},
                                      Member{"extensions", map_of<plain>}};
  return repair_object(value, members, context);
}

/// A server's name and version.
Edit implementation(View value, RepairContext& context) {
  static constexpr std::array members{required("name", string, R"("")"), required("version", string, R"("")"),
                                      Member{"title", string},           Member{"description", string},
                                      Member{"websiteUrl", identifier},  Member{"icons", icons}};
  return repair_object(value, members, context);
}

constexpr auto tool_page = page_of<tool_list>("tools");
constexpr auto prompt_page = page_of<array_of<listed<object_of<prompt_members>>>>("prompts");
constexpr auto resource_page = page_of<array_of<listed<resource>>>("resources");
constexpr auto template_page = page_of<array_of<listed<resource_template>>>("resourceTemplates");
constexpr std::array prompt_result{required("messages", prompt_messages, "[]"), Member{"description", string},
                                   result_meta};
constexpr std::array read_result{required("contents", array_of<resource_contents>, "[]"), result_meta};
constexpr std::array completion_result{required("completion", completion, R"({"values":[]})"), result_meta};
constexpr std::array server_description{required("capabilities", server_capabilities, "{}"),
                                        Member{"serverInfo", implementation}, result_meta};
constexpr std::array any_result{result_meta};

constexpr std::array<std::pair<std::string_view, Rule>, 11> result_rules{
    {{"tools/call", call_result_or_task},
     {"tools/list", object_of<tool_page>},
     {"prompts/list", object_of<prompt_page>},
     {"resources/list", object_of<resource_page>},
     {"resources/templates/list", object_of<template_page>},
     {"prompts/get", object_of<prompt_result>},
     {"resources/read", object_of<read_result>},
     {"completion/complete", object_of<completion_result>},
     {"initialize", object_of<server_description>},
     {"server/discover", object_of<server_description>},
     {"tasks/result", call_result}}};

Edit input_request(View request, RepairContext& context) {
  const std::string method = request["method"].text();
  if (method != "elicitation/create" && method != "sampling/createMessage" && method != "roots/list")
    throw Error(Status::protocol, "the server asked for input in a way that MCP does not have");
  const std::string params = request_params(context.revision, method, request["params"]);
  return params == request["params"].raw() ? Edit() : json::set_member(request, "params", View(params));
}

/// A finished result. The members that only revision 2026-07-28 has are left to the caller.
Edit repair_result(std::string_view method, View result, RepairContext& context) {
  static constexpr auto task_page = page_of<array_of<listed<task_state>>>("tasks");
  for (const auto& [name, rule] : result_rules) {
    if (name == method) return rule(result, context);
  }
  // From 2026-07-28 on, tasks are an extension with shapes of its own.
  if (!context.has(since::any_structure)) {
    if (method == "tasks/get" || method == "tasks/cancel") return task_state(result, context);
    if (method == "tasks/list") return repair_object(result, task_page, context);
  }
  return repair_object(result, any_result, context);
}

/// A result that asks for input. Throws if one of its requests can't be made valid.
Edit repair_input_required(View result, RepairContext& context) {
  static constexpr std::array members{Member{"inputRequests", map_of<input_request>}, Member{"requestState", string},
                                      result_meta};
  return repair_object(result, members, context);
}

constexpr std::string_view errors_key = "dev.tenon/errors";

bool is_cacheable(std::string_view method) {
  return method == "server/discover" || method == "resources/read" || method.ends_with("/list");
}

/// The members that only the stateless era has.
struct EraMembers {
  explicit EraMembers(View result) {
    result.each_member([&](View key, View value) {
      if (key.is("resultType")) type = value;
      if (key.is("ttlMs")) ttl = value;
      if (key.is("cacheScope")) scope = value;
    });
  }

  View type, ttl, scope;
};

Edit lifetime(View value, RepairContext& /*context*/) {
  return json::as_integer(value).then(value, [](View ms) { return ms.number() < 0.0 ? Edit::remove() : Edit(); });
}

/// Keeps what a server of the stateless era has said in its members.
Edit repair_era_members(View result, bool needs_lifetime, RepairContext& context) {
  static constexpr std::array<std::string_view, 2> scopes{"private", "public"};
  static constexpr std::array meta{Member{mcp::meta::server_info, implementation}};
  static constexpr std::array members{required("resultType", identifier, R"("complete")"),
                                      Member{"_meta", object_of<meta>}, required("ttlMs", lifetime, "0"),
                                      required("cacheScope", one_of<scopes>, R"("private")")};
  return repair_object(result, std::span(members).first(needs_lifetime ? members.size() : 2), context);
}

/// Replaces those members with the gateway's own.
Edit translate_era_members(View result, const EraMembers& given, const Delivery& delivery, RepairContext& context) {
  json::Object repaired;
  repaired.add_members(result, {"resultType", "ttlMs", "cacheScope", "_meta"});
  json::Object meta;
  meta.add_members(result["_meta"], {mcp::meta::server_info});
  if (delivery.revision == mcp::stateless_revision) {
    const Edit server = implementation(delivery.implementation, context);
    meta.add(mcp::meta::server_info, server.view(delivery.implementation));
    const bool is_complete = !given.type.is("input_required");
    repaired.add("resultType", is_complete ? "complete" : "input_required");
    // What a client gets depends on its token.
    if (is_complete && is_cacheable(delivery.method))
      repaired.add("ttlMs", std::max<int64_t>(0, given.ttl.integer().value_or(0))).add("cacheScope", "private");
  }
  return Edit::to(repaired.add_if(!meta.empty(), "_meta", meta).take());
}

Edit report_omissions(View result, const Delivery& delivery, const RepairContext& context) {
  constexpr size_t most_reported = 100;
  if (context.omissions.empty()) return {};
  const View meta = result["_meta"];
  json::Array errors;
  meta[errors_key].each_item([&](View known) { errors.add(known); });
  for (const Omission& omission :
       std::span(context.omissions).first(std::min(context.omissions.size(), most_reported))) {
    if (delivery.on_omission) delivery.on_omission(omission);
    errors.add(json::Object()
                   .add_if(!delivery.passthrough.empty(), "server", delivery.passthrough)
                   .add("item", printable(omission.item))
                   .add("cause", printable(omission.cause)));
  }
  return json::set_member(result, "_meta", json::Object().add_members(meta, {errors_key}).add(errors_key, errors));
}

std::string repaired_result(const Delivery& delivery, std::string result) {
  const View view(result);
  const bool is_stateless = delivery.revision == mcp::stateless_revision;
  // Between two of the handshake era, they are unknown members like any other.
  const EraMembers given(delivery.is_verbatim && !is_stateless ? View() : view);
  const bool asks = is_stateless && given.type.is("input_required");
  const bool is_extension =
      is_stateless && delivery.is_verbatim && !asks && given.type.is_string() && !given.type.is("complete");
  RepairContext context{.revision = delivery.revision,
                        .is_merged = delivery.passthrough.empty(),
                        .needs_plain_names = delivery.needs_plain_names,
                        .request_params = delivery.request_params};

  Edit edit =
      asks ? repair_input_required(view, context) : repair_result(is_extension ? "" : delivery.method, view, context);
  if (edit.removes()) throw Error(Status::protocol, "the server's result is not valid MCP: " + context.cause);
  edit = std::move(edit)
             .then(view, [&](View repaired) { return report_omissions(repaired, delivery, context); })
             .then(view, [&](View repaired) {
               if (!is_stateless && !given.type && !given.ttl && !given.scope) return Edit();
               if (!delivery.is_verbatim) return translate_era_members(repaired, given, delivery, context);
               return repair_era_members(repaired, !asks && !is_extension && is_cacheable(delivery.method), context);
             });
  result = std::move(edit).take(std::move(result));
  if (context.is_merged) return result;  // the sanitiser has seen to its encoding
  return as_utf8(std::move(result));
}

}  // namespace

std::string result_for(const Delivery& delivery, std::string result) {
  return tasks::offload_if_large(result.size(), [&] { return repaired_result(delivery, std::move(result)); });
}

}  // namespace tenon::gateway::outgoing
