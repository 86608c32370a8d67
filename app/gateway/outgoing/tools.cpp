// The rules for a tool's definition, and the check of its results against its output schema.

#include <array>
#include <map>
#include <optional>
#include <tenon/mcp/protocol.hpp>
#include <tenon/misnamed_members.hpp>
#include <tenon/schema.hpp>
#include <vector>

#include "gateway/agents.hpp"
#include "gateway/outgoing/outgoing.hpp"

namespace tenon::gateway::outgoing {
namespace {

/// Before 2026-07-28, the schema of a root's property can't be `true` or `false`.
Edit without_boolean_properties(View schema, const RepairContext& context) {
  if (context.has(since::any_structure)) return {};
  return json::edit_members(schema, [](View keyword, View properties) {
    if (!keyword.is("properties")) return Edit();
    return json::edit_members(properties, [](View, View property) {
      if (!property.is_bool()) return Edit();
      return Edit::to(property.flag() ? "{}" : R"({"not":{}})");
    });
  });
}

Edit with_object_type(View schema) {
  return schema["type"].is("object") ? Edit() : json::set_member(schema, "type", "object");
}

Edit input_schema(View value, RepairContext& context) {
  if (!value.is_object()) return Edit::remove();
  if (context.is_merged) return adapt_schema_for_models(value, context.needs_plain_names);
  return repair_schema(value).then(value, with_object_type).then(value, [&](View schema) {
    return without_boolean_properties(schema, context);
  });
}

Edit output_schema(View value, RepairContext& context) {
  if (!value.is_object()) return Edit::remove();
  return repair_schema(value).then(value, [&](View schema) {
    if (context.has(since::any_structure)) return Edit();
    const bool is_object = schema["type"] ? schema["type"].is("object") : schema["properties"].exists();
    const std::optional<std::string> obstacle =
        is_object ? obstacle_to_validation(schema) : "this revision of MCP needs one of the type \"object\"";
    if (!obstacle)
      return with_object_type(schema).then(schema,
                                           [&](View typed) { return without_boolean_properties(typed, context); });
    context.omissions.push_back({.cause = "its output schema is left out: " + *obstacle});
    return Edit::remove();
  });
}

/// Turns a result that violates its schema into an error result. The tool ran, so nothing that it said may be lost.
std::string as_error_result(View result, View structured, const std::string& violation) {
  json::Array content;
  if (!error_flag_of(result).flag()) {
    const std::string note =
        text_block("[The tool ran, but its result does not match its output schema: " + violation + ".]");
    content.add(View(note));
  }
  const Edit blocks = json::as_array(result["content"]);
  bool has_copy = false;
  blocks.view(result["content"]).each_item([&](View block) {
    content.add(block);
    has_copy = has_copy || block["text"].is(structured.raw());
  });
  if (structured && !has_copy) {
    const std::string copy = text_block(structured.raw());
    content.add(View(copy));
  }
  return json::Object()
      .add_members(result, {"content", "structuredContent", "isError"})
      .add("content", content)
      .add("isError", true)
      .take();
}

/// The JSON that a result has as its only text, if it has.
std::string json_in_text(View result) {
  const std::vector<View> blocks = result["content"].items();
  std::string text = blocks.size() == 1 ? blocks.front()["text"].text() : "";
  return json::is_valid(text) ? text : "";
}

}  // namespace

Edit tool(View value, RepairContext& context) {
  static constexpr std::array hints{Member{"title", string}, Member{"readOnlyHint", boolean},
                                    Member{"destructiveHint", boolean}, Member{"idempotentHint", boolean},
                                    Member{"openWorldHint", boolean}};
  static constexpr std::array<std::string_view, 3> task_supports{"required", "optional", "forbidden"};
  static constexpr std::array execution{Member{"taskSupport", one_of<task_supports>}};
  static constexpr std::array members{required("name", identifier),
                                      Member{"description", string},
                                      required("inputSchema", input_schema, R"({"type":"object"})"),
                                      Member{"outputSchema", output_schema},
                                      Member{"title", string},
                                      Member{"annotations", object_of<hints>},
                                      Member{"execution", object_of<execution>},
                                      Member{"icons", icons},
                                      Member{"_meta", any_object}};
  return repair_object(value, members, context);
}

Edit without_clashing_schemas(View tools, RepairContext& context) {
  if (tools.raw().find("\"$id\"") == std::string_view::npos) return {};
  std::map<std::string, std::string_view> schemas;
  return json::edit_items(tools, [&](View definition) {
    const View schema = definition["outputSchema"];
    std::string id = schema["$id"].text();
    if (id.ends_with('#')) id.pop_back();
    if (id.empty() || schemas.emplace(id, schema.raw()).first->second == schema.raw()) return Edit();
    context.omissions.push_back({definition["name"].text(), "its output schema is left out: another has its `$id`"});
    return json::set_member(definition, "outputSchema", View());
  });
}

std::string definition_for_models(std::string definition, const Agent& agent) {
  RepairContext context{
      .revision = mcp::stateless_revision, .is_merged = true, .needs_plain_names = agent.may_use_anthropic};
  Edit edit = tool(View(definition), context);
  return std::move(edit).take(std::move(definition));
}

std::string matching_output_schema(std::string result, View given_schema, std::string_view revision) {
  const View view(result);
  const View structured = view["structuredContent"];
  // This spares nearly every call the work of finding out whether the list had the schema.
  const Edit repaired = repair_schema(given_schema);
  if (structured.is_object() && !schema_violation(repaired.view(given_schema), structured)) return result;

  RepairContext context{.revision = revision};
  const Edit as_listed = output_schema(given_schema, context);
  const View schema = as_listed.view(given_schema);
  const bool is_unfinished = view["task"] || view["resultType"].text("complete") != "complete";
  if (!schema || is_unfinished) return result;

  const bool has_structure = structured || (structured.exists() && context.has(since::any_structure));
  if (!has_structure && error_flag_of(view).flag()) return result;
  const std::optional<std::string> violation =
      has_structure ? schema_violation(schema, structured) : "it has no `structuredContent`";
  if (!violation) return result;

  std::string meant = has_structure ? structured.text() : json_in_text(view);
  if (json::is_empty_container(structured)) meant = structured.is_array() ? "{}" : "[]";
  if (json::is_valid(meant) && !schema_violation(schema, View(meant)))
    return json::set_member(view, "structuredContent", View(meant)).take({});
  return as_error_result(view, structured, *violation);
}

}  // namespace tenon::gateway::outgoing
