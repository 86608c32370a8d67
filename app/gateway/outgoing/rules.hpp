// Rules that check a server's JSON against MCP's types and repair it. Each type is described by a table of its members.
// The rest of the gateway uses them through outgoing.hpp.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tenon/json/coerce.hpp>
#include <tenon/json/edit.hpp>
#include <vector>

namespace tenon::gateway::outgoing {

using json::Edit;
using json::View;

/// The revisions that brought something which a client of an earlier one would refuse.
namespace since {
inline constexpr std::string_view audio = "2025-03-26";
inline constexpr std::string_view resource_links = "2025-06-18";
inline constexpr std::string_view sampling_tools = "2025-11-25";
inline constexpr std::string_view choice_fields = "2025-11-25";
inline constexpr std::string_view url_elicitation = "2025-11-25";
inline constexpr std::string_view tasks = "2025-11-25";
inline constexpr std::string_view any_structure = "2026-07-28";
}  // namespace since

/// An item that was left out of a list, or lost a part, and why.
struct Omission {
  std::string item;  ///< Its name or URI, or the start of its JSON.
  std::string cause;
};

/// What the rules know and record while they repair one message.
struct RepairContext {
  std::string_view revision;       ///< The client's.
  bool is_merged = false;          ///< Input schemas must then suit the APIs of models too.
  bool needs_plain_names = false;  ///< For the parameters in those schemas.
  View request_params;
  std::string cause;  ///< Why the last object was removed.
  std::vector<Omission> omissions;

  bool has(std::string_view first_revision) const { return revision >= first_revision; }

  Edit refuse(std::string why) {
    cause = std::move(why);
    return Edit::remove();
  }
};

/// A check of one JSON value. It keeps a valid value, repairs one whose meaning is clear, and removes any other.
using Rule = Edit (*)(View value, RepairContext& context);

/// One row in the table of an object's members.
struct Member {
  std::string_view name;
  Rule rule = nullptr;
  bool is_required = false;
  std::string_view fallback;  ///< JSON for a required member that is missing. With none, its object is removed.
};

constexpr Member required(std::string_view name, Rule rule, std::string_view fallback = {}) {
  return {name, rule, true, fallback};
}

/// Applies each member's rule. Members that the table does not name stay as they are. A table has 32 members at most.
Edit repair_object(View value, std::span<const Member> members, RepairContext& context);
Edit repair_array(View value, Rule item, RepairContext& context);
/// An object whose members all follow one rule.
Edit repair_map(View value, Rule member, RepairContext& context);
/// One of these words, in whatever letter case it was written.
Edit repair_enum(View value, std::span<const std::string_view> words);

template <const auto& members>
Edit object_of(View value, RepairContext& context) {
  return repair_object(value, members, context);
}

template <Rule item>
Edit array_of(View value, RepairContext& context) {
  return repair_array(value, item, context);
}

template <Rule member>
Edit map_of(View value, RepairContext& context) {
  return repair_map(value, member, context);
}

template <const auto& words>
Edit one_of(View value, RepairContext& /*context*/) {
  return repair_enum(value, words);
}

inline Edit any_value(View /*value*/, RepairContext& /*context*/) { return {}; }
inline Edit any_object(View value, RepairContext& /*context*/) { return json::as_object(value); }
inline Edit string(View value, RepairContext& /*context*/) { return json::as_string(value); }
inline Edit boolean(View value, RepairContext& /*context*/) { return json::as_boolean(value); }
inline Edit number(View value, RepairContext& /*context*/) { return json::as_number(value); }
inline Edit integer(View value, RepairContext& /*context*/) { return json::as_integer(value); }

/// A string by which the server is asked for something, so that nothing else can stand in for it.
inline Edit identifier(View value, RepairContext& /*context*/) { return value.is_string() ? Edit() : Edit::remove(); }

/// A request's id or a progress token.
inline Edit string_or_integer(View value, RepairContext& /*context*/) {
  return value.is_string() ? Edit() : json::as_integer(value);
}

/// A number from 0 to 1.
Edit fraction(View value, RepairContext& context);

/// The `_meta` of a result, a request or a notification.
Edit message_meta(View value, RepairContext& context);

/// Makes a JSON string an RFC 3339 time. It removes one with no time zone, whose meaning is not clear.
json::Edit repair_timestamp(json::View value);

/// `text` with U+FFFD for each byte that is not part of a UTF-8 character.
std::string as_utf8(std::string text);

Edit icons(View value, RepairContext& context);
Edit annotations(View value, RepairContext& context);
Edit role(View value, RepairContext& context);

Edit resource(View value, RepairContext& context);
Edit resource_template(View value, RepairContext& context);
/// One item of what a read gives.
Edit resource_contents(View value, RepairContext& context);

/// A block of a tool's result or of a prompt. One that can't be repaired becomes a text that says why.
Edit content_block(View value, RepairContext& context);

/// Turns a message whose content is an array into one message for each block.
Edit with_one_block_each(View messages);

/// A result's `structuredContent`. Before 2026-07-28 it must be an object, so any other value is wrapped as the
/// official SDKs do it.
Edit structured_content(View value, RepairContext& context);

std::string text_block(std::string_view text);

Edit tool(View value, RepairContext& context);

/// Removes an output schema whose `$id` another tool of the list has given to a different one.
Edit without_clashing_schemas(View tools, RepairContext& context);

/// The params of `elicitation/create`. A form loses an optional field that the client's revision can't show, and
/// is removed for a required one.
Edit elicitation(View params, RepairContext& context);

/// The params of an `elicitation/create` that asks the user to open a page.
Edit url_elicitation(View params, RepairContext& context);

/// The state of a task in revision 2025-11-25.
Edit task_state(View value, RepairContext& context);

}  // namespace tenon::gateway::outgoing
