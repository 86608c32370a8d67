#include "gateway/outgoing/rules.hpp"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <chrono>
#include <string_view>
#include <tenon/json/scan.hpp>
#include <tenon/mcp/protocol.hpp>
#include <tenon/misnamed_members.hpp>
#include <tenon/repair_base64.hpp>

namespace tenon::gateway::outgoing {
namespace {

/// Whether `text` has `form` at that place. A 0 in the form stands for any digit.
bool has_form(std::string_view text, size_t at, std::string_view form) {
  return text.size() >= at + form.size() &&
         std::ranges::equal(text.substr(at, form.size()), form,
                            [](char c, char wanted) { return wanted == '0' ? c >= '0' && c <= '9' : c == wanted; });
}

size_t ascii_length(std::string_view text) {
  return json::detail::length_before(text, [](auto c) { return c > '\x7f'; });
}

size_t utf8_length(std::string_view text) {
  size_t at = 0;
  while ((at += ascii_length(text.substr(at))) < text.size()) {
    rapidjson::MemoryStream input(text.data() + at, text.size() - at);
    unsigned code = 0;
    if (!rapidjson::UTF8<>::Decode(input, &code)) break;
    at += input.Tell();
  }
  return at;
}

Edit base64(View value, RepairContext& /*context*/) { return repair_base64(value); }
Edit timestamp(View value, RepairContext& /*context*/) { return repair_timestamp(value); }

/// A server that forgot to serialise its data meant that JSON.
Edit body_text(View value, RepairContext& /*context*/) {
  if (value.is_string()) return {};
  return value ? Edit::to(json::quote(value.raw())) : Edit::remove();
}

Edit icon(View value, RepairContext& context) {
  static constexpr std::array<std::string_view, 2> themes{"light", "dark"};
  static constexpr std::array members{required("src", identifier), Member{"mimeType", string},
                                      Member{"sizes", array_of<string>}, Member{"theme", one_of<themes>}};
  if (value.is_string()) return Edit::to(json::Object().add("src", value).take());
  return repair_object(value, members, context);
}

/// Its address serves as the name of a resource that has none.
Edit repair_named(View value, std::span<const Member> members, RepairContext& context) {
  return repair_object(value, members, context).then(value, [&](View repaired) {
    return repaired["name"] ? Edit() : json::set_member(repaired, "name", repaired[members.front().name]);
  });
}

/// Finds the `mimeType` first, since the repair of a `data:` URL drops the type in it.
Edit repair_media(View value, std::span<const Member> members, RepairContext& context) {
  const std::string type = value["mimeType"] ? "" : media_type_of(value);
  Edit typed = type.empty() ? Edit() : json::set_member(value, "mimeType", type);
  return std::move(typed).then(value, [&](View media) { return repair_object(media, members, context); });
}

constexpr std::array text_members{required("text", body_text, R"("")"), Member{"annotations", annotations},
                                  Member{"_meta", any_object}};
constexpr std::array media_members{required("data", base64),
                                   required("mimeType", identifier, R"("application/octet-stream")"),
                                   Member{"annotations", annotations}, Member{"_meta", any_object}};
constexpr std::array embedded_members{required("resource", resource_contents), Member{"annotations", annotations},
                                      Member{"_meta", any_object}};

Edit audio_as_resource(View audio) {
  json::Object contents;
  contents.add("uri", "tenon:audio").add("mimeType", audio["mimeType"]).add("blob", audio["data"]);
  return Edit::to(json::Object().add("type", "resource").add("resource", contents).take());
}

Edit link_as_text(View link) {
  json::Object facts;
  for (const char* key : {"uri", "name", "mimeType"}) facts.add(key, link[key]);
  return Edit::to(text_block("A link to a resource: " + facts.take()));
}

Edit typed_block(View block, RepairContext& context) {
  const View type = block["type"];
  if (type.is("text")) return repair_object(block, text_members, context);
  if (type.is("image")) return repair_media(block, media_members, context);
  if (type.is("resource")) return repair_object(block, embedded_members, context);
  if (type.is("audio")) {
    return repair_media(block, media_members, context).then(block, [&](View audio) {
      return context.has(since::audio) ? Edit() : audio_as_resource(audio);
    });
  }
  if (type.is("resource_link")) {
    return resource(block, context).then(block, [&](View link) {
      return context.has(since::resource_links) ? Edit() : link_as_text(link);
    });
  }
  const View text = block.is_object() && !type ? block["text"] : block;
  return Edit::to(text_block(text.text(block.raw())));
}

}  // namespace

Edit repair_object(View value, std::span<const Member> members, RepairContext& context) {
  if (!value.is_object())
    return json::is_empty_container(value)
               ? Edit::to("{}").then(value, [&](View empty) { return repair_object(empty, members, context); })
               : context.refuse("it is not an object");
  std::bitset<32> present;
  Edit edit = json::edit_members(value, [&](View key, View given) {
    const auto member = std::ranges::find_if(members, [&](const Member& one) { return key.is(one.name); });
    if (member == members.end()) return Edit();
    Edit own = member->rule(given, context);
    if (!own.removes()) present.set(static_cast<size_t>(member - members.begin()));
    return own;
  });
  for (size_t index = 0; index < members.size(); ++index) {
    const Member& member = members[index];
    if (!member.is_required || present[index]) continue;
    if (member.fallback.empty())
      return context.refuse("its `" + std::string(member.name) + "` is missing or malformed");
    edit = json::set_member(edit.view(value), member.name, View(member.fallback));
  }
  return edit;
}

Edit repair_array(View value, Rule item, RepairContext& context) {
  return json::as_array(value).then(
      value, [&](View array) { return json::edit_items(array, [&](View one) { return item(one, context); }); });
}

Edit repair_map(View value, Rule member, RepairContext& context) {
  return json::as_object(value).then(value, [&](View object) {
    return json::edit_members(object, [&](View, View one) { return member(one, context); });
  });
}

Edit repair_enum(View value, std::span<const std::string_view> words) {
  const std::string given = value.text();
  for (const std::string_view word : words) {
    if (equal_ignoring_case(given, word)) return given == word ? Edit() : Edit::to(json::quote(word));
  }
  return Edit::remove();
}

Edit fraction(View value, RepairContext& /*context*/) {
  return json::as_number(value).then(
      value, [](View share) { return share.number() >= 0.0 && share.number() <= 1.0 ? Edit() : Edit::remove(); });
}

Edit message_meta(View value, RepairContext& context) {
  static constexpr std::array related_task{required("taskId", identifier)};
  static constexpr std::array members{Member{"progressToken", string_or_integer},
                                      Member{"io.modelcontextprotocol/related-task", object_of<related_task>},
                                      Member{mcp::meta::subscription_id, string_or_integer}};
  return repair_object(value, members, context);
}

json::Edit repair_timestamp(json::View value) {
  constexpr size_t end_of_date = 10;
  constexpr size_t end_of_minutes = 16;
  constexpr size_t end_of_seconds = 19;
  std::string text = value.text();
  if (text.size() <= end_of_minutes) return json::Edit::remove();
  if (text[end_of_date] == ' ' || text[end_of_date] == 't') text[end_of_date] = 'T';
  if (text[end_of_minutes] != ':') text.insert(end_of_minutes, ":00");
  if (text.back() == 'z') text.back() = 'Z';
  if (!has_form(text, 0, "0000-00-00T00:00:00")) return json::Edit::remove();

  const size_t zone =
      has_form(text, end_of_seconds, ".0") ? text.find_first_not_of("0123456789", end_of_seconds + 1) : end_of_seconds;
  if (zone >= text.size()) return json::Edit::remove();
  if (text.size() == zone + 3) text += "00";
  if (text.size() == zone + 5) text.insert(zone + 3, ":");
  const auto field = [&](size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); };
  const auto is_time = [&](size_t at) { return has_form(text, at, "00:00") && field(at) < 24 && field(at + 3) < 60; };
  const bool has_offset = (text[zone] == '+' || text[zone] == '-') && text.size() == zone + 6 && is_time(zone + 1);
  const auto date = std::chrono::year(field(0) * 100 + field(2)) / field(5) / field(8);
  if (!date.ok() || !is_time(end_of_date + 1) || field(end_of_minutes + 1) >= 60 ||
      (!has_offset && text.substr(zone) != "Z"))
    return json::Edit::remove();
  return value.is(text) ? json::Edit() : json::Edit::to(json::quote(text));
}

std::string as_utf8(std::string text) {
  std::string repaired;
  std::string_view rest = text;
  for (size_t valid = utf8_length(rest); valid < rest.size(); valid = utf8_length(rest)) {
    repaired.append(rest.substr(0, valid)).append("\uFFFD");
    rest.remove_prefix(valid + 1);
  }
  if (repaired.empty()) return text;
  return repaired.append(rest);
}

std::string text_block(std::string_view text) { return json::Object().add("type", "text").add("text", text).take(); }

Edit icons(View value, RepairContext& context) { return repair_array(value, icon, context); }

Edit role(View value, RepairContext& /*context*/) {
  static constexpr std::array<std::string_view, 2> roles{"user", "assistant"};
  return repair_enum(value, roles);
}

Edit annotations(View value, RepairContext& context) {
  static constexpr std::array members{Member{"audience", array_of<role>}, Member{"priority", fraction},
                                      Member{"lastModified", timestamp}};
  return repair_object(value, members, context);
}

Edit resource(View value, RepairContext& context) {
  static constexpr std::array members{
      required("uri", identifier),        Member{"name", string},         Member{"title", string},
      Member{"description", string},      Member{"mimeType", identifier}, Member{"size", integer},
      Member{"annotations", annotations}, Member{"icons", icons},         Member{"_meta", any_object}};
  return repair_named(value, members, context);
}

Edit resource_template(View value, RepairContext& context) {
  static constexpr std::array members{required("uriTemplate", identifier),
                                      Member{"name", string},
                                      Member{"title", string},
                                      Member{"description", string},
                                      Member{"mimeType", identifier},
                                      Member{"annotations", annotations},
                                      Member{"icons", icons},
                                      Member{"_meta", any_object}};
  return repair_named(value, members, context);
}

Edit resource_contents(View value, RepairContext& context) {
  static constexpr std::array members{Member{"uri", identifier}, Member{"mimeType", identifier},
                                      Member{"text", body_text}, Member{"blob", base64}, Member{"_meta", any_object}};
  Edit edit =
      value.is_string() ? Edit::to(json::Object().add("text", value).take()) : repair_media(value, members, context);
  return std::move(edit)
      .then(value,
            [&](View repaired) {
              if (repaired["uri"]) return Edit();
              return json::set_member(repaired, "uri", context.request_params["uri"].text("tenon:unnamed"));
            })
      .then(value, [&](View repaired) {
        if (repaired["text"] || repaired["blob"]) return Edit();
        if (!value["blob"]) return json::set_member(repaired, "text", "");
        return Edit::to(json::Object()
                            .add("uri", repaired["uri"])
                            .add("text", "[The content is left out: its `blob` is not Base64.]")
                            .take());
      });
}

Edit content_block(View value, RepairContext& context) {
  if (!value) return Edit::remove();
  Edit edit = typed_block(value, context);
  if (!edit.removes()) return edit;
  return Edit::to(text_block("[A block of the type " + value["type"].text() + " is left out: " + context.cause + ".]"));
}

Edit with_one_block_each(View messages) {
  bool has_array = false;
  messages.each_item([&](View message) { has_array = has_array || message["content"].is_array(); });
  if (!has_array) return {};
  json::Array split;
  messages.each_item([&](View message) {
    const View content = message["content"];
    if (!content.is_array()) split.add(message);
    content.each_item(
        [&](View block) { split.add(json::Object().add("role", message["role"]).add("content", block)); });
  });
  return Edit::to(split.take());
}

Edit structured_content(View value, RepairContext& context) {
  if (value.is_object() || context.has(since::any_structure)) return {};
  return value ? Edit::to(json::Object().add("result", value).take()) : Edit::remove();
}

}  // namespace tenon::gateway::outgoing
