#include "gateway/outgoing/result_shapes.hpp"

#include <array>
#include <string>
#include <tenon/text.hpp>
#include <utility>
#include <vector>

#include "gateway/outgoing/content.hpp"
#include "gateway/outgoing/messages.hpp"
#include "gateway/outgoing/tools.hpp"

namespace tenon::gateway::outgoing {
namespace {

constexpr Member result_meta{"_meta", message_meta};

/// An item of a list, whose losses are put on record under its name.
template <Rule item>
Edit listed(View value, Fitting& fitting) {
  const size_t known = fitting.omissions.size();
  Edit edit = item(value, fitting);
  if (edit.removes()) {
    fitting.omissions.resize(known);
    fitting.omissions.push_back({.cause = "left out: " + fitting.cause});
  }
  for (size_t index = known; index < fitting.omissions.size(); ++index)
    fitting.omissions[index].item = excerpt(value["name"].text(value.raw()), 128);
  return edit;
}

template <Rule item>
constexpr auto page_of(std::string_view key) {
  return std::array{required(key, item, "[]"), Member{"nextCursor", string}, result_meta};
}

Edit tool_list(View value, Fitting& fitting) {
  return fit_array(value, listed<tool>, fitting).then(value, [&](View tools) {
    return fitting.has(since::any_structure) ? Edit() : without_clashing_schemas(tools, fitting);
  });
}

Edit prompt_argument(View value, Fitting& fitting) {
  static constexpr std::array members{required("name", string), Member{"title", string}, Member{"description", string},
                                      Member{"required", boolean}};
  if (value.is_string()) return Edit::to(json::Object().add("name", value).take());
  return fit_object(value, members, fitting);
}

constexpr std::array prompt_members{required("name", identifier),  Member{"title", string},
                                    Member{"description", string}, Member{"arguments", array_of<prompt_argument>},
                                    Member{"icons", icons},        Member{"_meta", any_object}};

Edit prompt_messages(View value, Fitting& fitting) {
  static constexpr std::array message{required("role", role, R"("user")"), required("content", content_block)};
  return json::as_array(value).then(value, with_one_block_each).then(value, [&](View messages) {
    return fit_array(messages, object_of<message>, fitting);
  });
}

Edit call_result(View result, Fitting& fitting) {
  static constexpr std::array members{required("content", array_of<content_block>, "[]"),
                                      Member{"structuredContent", structured_content}, Member{"isError", boolean},
                                      result_meta};
  Edit edit = fit_object(result, members, fitting);
  if (!edit.changes() || !json::is_empty_container(edit.view(result)["content"])) return edit;
  // `toolResult` is from before the first revision.
  const View data = result["structuredContent"] ? result["structuredContent"] : result["toolResult"];
  if (!data) return edit;
  const std::string copy = text_block(data.text(data.raw()));
  return json::set_member(edit.view(result), "content", json::Array().add(View(copy)));
}

Edit call_result_or_task(View result, Fitting& fitting) {
  static constexpr std::array started{required("task", task_state), result_meta};
  const bool is_task = fitting.request_params["task"] && result["task"];
  return is_task ? fit_object(result, started, fitting) : call_result(result, fitting);
}

Edit completion(View value, Fitting& fitting) {
  static constexpr std::array members{required("values", array_of<string>, "[]"), Member{"total", integer},
                                      Member{"hasMore", boolean}};
  return fit_object(value, members, fitting).then(value, [](View fitted) {
    constexpr size_t most_values = 100;
    std::vector<View> values = fitted["values"].items();
    if (values.size() <= most_values) return Edit();
    values.resize(most_values);
    return Edit::to(
        json::Object().add_members(fitted, {"values", "hasMore"}).add("values", values).add("hasMore", true).take());
  });
}

/// Some servers write `true` for a capability that has no settings.
template <Rule settings>
Edit capability(View value, Fitting& fitting) {
  return value.flag() ? Edit::to("{}") : settings(value, fitting);
}

Edit server_capabilities(View value, Fitting& fitting) {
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
  return fit_object(value, members, fitting);
}

constexpr auto tool_page = page_of<tool_list>("tools");
constexpr auto prompt_page = page_of<array_of<listed<object_of<prompt_members>>>>("prompts");
constexpr auto resource_page = page_of<array_of<listed<resource>>>("resources");
constexpr auto template_page = page_of<array_of<listed<resource_template>>>("resourceTemplates");
constexpr std::array prompt_result{required("messages", prompt_messages, "[]"), Member{"description", string},
                                   result_meta};
constexpr std::array read_result{required("contents", array_of<resource_contents>, "[]"), result_meta};
constexpr std::array completion_result{required("completion", completion, R"({"values":[]})"), result_meta};
constexpr std::array introduction{required("capabilities", server_capabilities, "{}"),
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
     {"initialize", object_of<introduction>},
     {"server/discover", object_of<introduction>},
     {"tasks/result", call_result}}};

Edit input_request(View request, Fitting& fitting) {
  const std::string method = request["method"].text();
  if (method != "elicitation/create" && method != "sampling/createMessage" && method != "roots/list")
    throw Error(Status::protocol, "the server asked for input in a way that MCP does not have");
  const std::string params = request_params(fitting.revision, method, request["params"]);
  return params == request["params"].raw() ? Edit() : json::set_member(request, "params", View(params));
}

}  // namespace

Edit implementation(View value, Fitting& fitting) {
  static constexpr std::array members{required("name", string, R"("")"), required("version", string, R"("")"),
                                      Member{"title", string},           Member{"description", string},
                                      Member{"websiteUrl", identifier},  Member{"icons", icons}};
  return fit_object(value, members, fitting);
}

Edit fit_result(std::string_view method, View result, Fitting& fitting) {
  static constexpr auto task_page = page_of<array_of<listed<task_state>>>("tasks");
  for (const auto& [name, rule] : result_rules) {
    if (name == method) return rule(result, fitting);
  }
  // From 2026-07-28 on, tasks are an extension with shapes of its own.
  if (!fitting.has(since::any_structure)) {
    if (method == "tasks/get" || method == "tasks/cancel") return task_state(result, fitting);
    if (method == "tasks/list") return fit_object(result, task_page, fitting);
  }
  return fit_object(result, any_result, fitting);
}

Edit fit_input_required(View result, Fitting& fitting) {
  static constexpr std::array members{Member{"inputRequests", map_of<input_request>}, Member{"requestState", string},
                                      result_meta};
  return fit_object(result, members, fitting);
}

}  // namespace tenon::gateway::outgoing
