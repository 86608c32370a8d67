// The means to describe MCP's types as tables, and to fit a server's JSON to them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <tenon/json/coerce.hpp>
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

/// What a list has lost.
struct Omission {
  std::string item;  ///< Its name or URI, or the start of its JSON.
  std::string cause;
};

/// The fitting of one message.
struct Fitting {
  std::string_view revision;  ///< The client's.
  bool is_merged = false;     ///< Input schemas must then suit the APIs of models too.
  View request_params;
  std::string cause;  ///< Why the last object was removed.
  std::vector<Omission> omissions;

  bool has(std::string_view first_revision) const { return revision >= first_revision; }

  Edit refuse(std::string why) {
    cause = std::move(why);
    return Edit::remove();
  }
};

/// Keeps a valid value, repairs one whose meaning is clear, and removes any other.
using Rule = Edit (*)(View value, Fitting& fitting);

struct Member {
  std::string_view name;
  Rule rule = nullptr;
  bool is_required = false;
  std::string_view fallback;  ///< JSON for a required member that is missing. With none, its object is removed.
};

constexpr Member required(std::string_view name, Rule rule, std::string_view fallback = {}) {
  return {name, rule, true, fallback};
}

/// Members that the table does not name stay as they are. A table has 32 members at most.
Edit fit_object(View value, std::span<const Member> members, Fitting& fitting);
Edit fit_array(View value, Rule item, Fitting& fitting);
/// An object whose members all follow one rule.
Edit fit_map(View value, Rule member, Fitting& fitting);
/// One of these words, in whatever letter case it was written.
Edit fit_word(View value, std::span<const std::string_view> words);

template <const auto& members>
Edit object_of(View value, Fitting& fitting) {
  return fit_object(value, members, fitting);
}

template <Rule item>
Edit array_of(View value, Fitting& fitting) {
  return fit_array(value, item, fitting);
}

template <Rule member>
Edit map_of(View value, Fitting& fitting) {
  return fit_map(value, member, fitting);
}

template <const auto& words>
Edit one_of(View value, Fitting& /*fitting*/) {
  return fit_word(value, words);
}

inline Edit any_value(View /*value*/, Fitting& /*fitting*/) { return {}; }
inline Edit any_object(View value, Fitting& /*fitting*/) { return json::as_object(value); }
inline Edit string(View value, Fitting& /*fitting*/) { return json::as_string(value); }
inline Edit boolean(View value, Fitting& /*fitting*/) { return json::as_boolean(value); }
inline Edit number(View value, Fitting& /*fitting*/) { return json::as_number(value); }
inline Edit integer(View value, Fitting& /*fitting*/) { return json::as_integer(value); }

/// A string by which the server is asked for something, so that nothing else can stand in for it.
inline Edit identifier(View value, Fitting& /*fitting*/) { return value.is_string() ? Edit() : Edit::remove(); }

/// A request's id or a progress token.
inline Edit string_or_integer(View value, Fitting& /*fitting*/) {
  return value.is_string() ? Edit() : json::as_integer(value);
}

/// A number from 0 to 1.
Edit fraction(View value, Fitting& fitting);

/// The `_meta` of a result, a request or a notification.
Edit message_meta(View value, Fitting& fitting);

}  // namespace tenon::gateway::outgoing
