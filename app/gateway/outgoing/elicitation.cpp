#include "gateway/outgoing/elicitation.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <tenon/digest.hpp>
#include <tenon/mcp/protocol.hpp>
#include <tenon/schema.hpp>
#include <tenon/text.hpp>
#include <vector>

namespace tenon::gateway::outgoing {
namespace {

Edit titled_choice(View value, Fitting& fitting) {
  static constexpr std::array members{required("const", identifier), Member{"title", string}};
  return fit_object(value, members, fitting).then(value, [](View choice) {
    return choice["title"] ? Edit() : json::set_member(choice, "title", choice["const"]);
  });
}

Edit choices_of_list(View items, Fitting& fitting) {
  static constexpr std::array titled{required("anyOf", array_of<titled_choice>)};
  static constexpr std::array plain{required("enum", array_of<identifier>)};
  if (items["anyOf"]) return fit_object(items, titled, fitting);
  return fit_object(items, plain, fitting).then(items, [](View fitted) {
    return fitted["type"].is("string") ? Edit() : json::set_member(fitted, "type", "string");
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

Edit typed_field(View field, Fitting& fitting) {
  static constexpr std::array<std::string_view, 4> formats{"email", "uri", "date", "date-time"};
  static constexpr std::array texts{Member{"default", string}, Member{"format", one_of<formats>},
                                    Member{"enum", array_of<identifier>}, Member{"enumNames", array_of<string>},
                                    Member{"oneOf", array_of<titled_choice>}};
  static constexpr std::array numbers{Member{"default", number}};
  static constexpr std::array flags{Member{"default", boolean}};
  static constexpr std::array lists{required("items", choices_of_list), Member{"default", array_of<string>}};
  const View type = field["type"];
  const bool has_choice_fields = fitting.has(since::choice_fields);
  if (type.is("number") || type.is("integer")) return fit_object(field, numbers, fitting);
  if (type.is("boolean")) return fit_object(field, flags, fitting);
  if (type.is("array") && has_choice_fields) return fit_object(field, lists, fitting);
  if (!type.is("string")) return Edit::remove();
  return fit_object(field, texts, fitting).then(field, [&](View fitted) {
    return has_choice_fields ? Edit() : with_enum_names(fitted);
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

Edit form_field(View field, Fitting& fitting) {
  return with_one_type(field).then(field, [&](View typed) { return typed_field(typed, fitting); });
}

Edit form_schema(View value, Fitting& fitting) {
  static constexpr std::array<std::string_view, 1> object_type{"object"};
  static constexpr std::array members{required("type", one_of<object_type>, R"("object")"),
                                      required("properties", map_of<form_field>, "{}")};
  if (!value.is_object()) return Edit::remove();
  return repair_schema(value).then(value, [&](View schema) { return fit_object(schema, members, fitting); });
}

Edit form_elicitation(View params, Fitting& fitting) {
  static constexpr std::array<std::string_view, 1> form_mode{"form"};
  static constexpr std::array task{Member{"ttl", integer}};
  static constexpr std::array members{Member{"mode", one_of<form_mode>}, required("message", string),
                                      required("requestedSchema", form_schema, R"({"type":"object","properties":{}})"),
                                      Member{"task", object_of<task>}, Member{"_meta", message_meta}};
  Edit edit = fit_object(params, members, fitting);
  if (!edit.changes() || edit.removes()) return edit;
  const View schema = edit.view(params)["requestedSchema"];
  std::set<std::string> lost;
  params["requestedSchema"]["properties"].each_member([&](View name, View) { lost.insert(name.text()); });
  schema["properties"].each_member([&](View name, View) { lost.erase(name.text()); });
  for (const std::string& name : schema["required"].texts()) {
    if (lost.contains(name))
      return fitting.refuse("revision " + std::string(fitting.revision) + " has no field such as `" +
                            excerpt(name, 64) + '`');
  }
  return edit;
}

/// One with a scheme, and with a host after `//`.
Edit absolute_url(View value, Fitting& /*fitting*/) {
  const std::string url = value.text();
  const size_t colon = url.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+.-");
  if (colon == 0 || colon == std::string::npos || url[colon] != ':' || url.find_first_of("0123456789+.-") == 0)
    return Edit::remove();
  if (url.compare(colon, 3, "://") != 0) return url.size() > colon + 1 ? Edit() : Edit::remove();
  const size_t end_of_host = std::min(url.find_first_of("/?#", colon + 3), url.size());
  return end_of_host > colon + 3 && url.find_first_of(" <>^|", colon) >= end_of_host ? Edit() : Edit::remove();
}

}  // namespace

Edit url_elicitation(View params, Fitting& fitting) {
  static constexpr std::array<std::string_view, 1> url_mode{"url"};
  static constexpr std::array task{Member{"ttl", integer}};
  static constexpr std::array members{required("mode", one_of<url_mode>, R"("url")"),
                                      required("url", absolute_url),
                                      required("message", string, R"("")"),
                                      Member{"elicitationId", string},
                                      Member{"task", object_of<task>},
                                      Member{"_meta", message_meta}};
  return fit_object(params, members, fitting).then(params, [&](View fitted) {
    // Revision 2026-07-28 dropped this id, which the one before it requires.
    if (fitted["elicitationId"] || fitting.revision == mcp::stateless_revision) return Edit();
    return json::set_member(fitted, "elicitationId", random_hex(16));
  });
}

Edit elicitation(View params, Fitting& fitting) {
  const bool is_visit =
      equal_ignoring_case(params["mode"].text(), "url") || (params["url"] && !params["requestedSchema"]);
  if (!is_visit) return form_elicitation(params, fitting);
  if (fitting.has(since::url_elicitation)) return url_elicitation(params, fitting);
  return fitting.refuse("revision " + std::string(fitting.revision) + " can't ask for a page to be visited");
}

}  // namespace tenon::gateway::outgoing
