#include "gateway/outgoing/content.hpp"

#include <array>
#include <tenon/repair_base64.hpp>

#include "gateway/outgoing/encodings.hpp"

namespace tenon::gateway::outgoing {
namespace {

Edit base64(View value, Fitting& /*fitting*/) { return repair_base64(value); }
Edit timestamp(View value, Fitting& /*fitting*/) { return repair_timestamp(value); }

/// A server that forgot to serialise its data meant that JSON.
Edit body_text(View value, Fitting& /*fitting*/) {
  if (value.is_string()) return {};
  return value ? Edit::to(json::quote(value.raw())) : Edit::remove();
}

Edit icon(View value, Fitting& fitting) {
  static constexpr std::array<std::string_view, 2> themes{"light", "dark"};
  static constexpr std::array members{required("src", identifier), Member{"mimeType", string},
                                      Member{"sizes", array_of<string>}, Member{"theme", one_of<themes>}};
  if (value.is_string()) return Edit::to(json::Object().add("src", value).take());
  return fit_object(value, members, fitting);
}

/// Its address serves as the name of a resource that has none.
Edit fit_named(View value, std::span<const Member> members, Fitting& fitting) {
  return fit_object(value, members, fitting).then(value, [&](View fitted) {
    return fitted["name"] ? Edit() : json::set_member(fitted, "name", fitted[members.front().name]);
  });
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

Edit typed_block(View block, Fitting& fitting) {
  const View type = block["type"];
  if (type.is("text")) return fit_object(block, text_members, fitting);
  if (type.is("image")) return fit_object(block, media_members, fitting);
  if (type.is("resource")) return fit_object(block, embedded_members, fitting);
  if (type.is("audio")) {
    return fit_object(block, media_members, fitting).then(block, [&](View audio) {
      return fitting.has(since::audio) ? Edit() : audio_as_resource(audio);
    });
  }
  if (type.is("resource_link")) {
    return resource(block, fitting).then(block, [&](View link) {
      return fitting.has(since::resource_links) ? Edit() : link_as_text(link);
    });
  }
  const View text = block.is_object() && !type ? block["text"] : block;
  return Edit::to(text_block(text.text(block.raw())));
}

}  // namespace

std::string text_block(std::string_view text) { return json::Object().add("type", "text").add("text", text).take(); }

Edit icons(View value, Fitting& fitting) { return fit_array(value, icon, fitting); }

Edit role(View value, Fitting& /*fitting*/) {
  static constexpr std::array<std::string_view, 2> roles{"user", "assistant"};
  return fit_word(value, roles);
}

Edit annotations(View value, Fitting& fitting) {
  static constexpr std::array members{Member{"audience", array_of<role>}, Member{"priority", fraction},
                                      Member{"lastModified", timestamp}};
  return fit_object(value, members, fitting);
}

Edit resource(View value, Fitting& fitting) {
  static constexpr std::array members{
      required("uri", identifier),        Member{"name", string},         Member{"title", string},
      Member{"description", string},      Member{"mimeType", identifier}, Member{"size", integer},
      Member{"annotations", annotations}, Member{"icons", icons},         Member{"_meta", any_object}};
  return fit_named(value, members, fitting);
}

Edit resource_template(View value, Fitting& fitting) {
  static constexpr std::array members{required("uriTemplate", identifier),
                                      Member{"name", string},
                                      Member{"title", string},
                                      Member{"description", string},
                                      Member{"mimeType", identifier},
                                      Member{"annotations", annotations},
                                      Member{"icons", icons},
                                      Member{"_meta", any_object}};
  return fit_named(value, members, fitting);
}

Edit resource_contents(View value, Fitting& fitting) {
  static constexpr std::array members{Member{"uri", identifier}, Member{"mimeType", identifier},
                                      Member{"text", body_text}, Member{"blob", base64}, Member{"_meta", any_object}};
  Edit edit =
      value.is_string() ? Edit::to(json::Object().add("text", value).take()) : fit_object(value, members, fitting);
  return std::move(edit)
      .then(value,
            [&](View fitted) {
              if (fitted["uri"]) return Edit();
              return json::set_member(fitted, "uri", fitting.request_params["uri"].text("tenon:unnamed"));
            })
      .then(value, [&](View fitted) {
        if (fitted["text"] || fitted["blob"]) return Edit();
        if (!value["blob"]) return json::set_member(fitted, "text", "");
        return Edit::to(json::Object()
                            .add("uri", fitted["uri"])
                            .add("text", "[The content is left out: its `blob` is not Base64.]")
                            .take());
      });
}

Edit content_block(View value, Fitting& fitting) {
  if (!value) return Edit::remove();
  Edit edit = typed_block(value, fitting);
  if (!edit.removes()) return edit;
  return Edit::to(text_block("[A block of the type " + value["type"].text() + " is left out: " + fitting.cause + ".]"));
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

Edit structured_content(View value, Fitting& fitting) {
  if (value.is_object() || fitting.has(since::any_structure)) return {};
  return value ? Edit::to(json::Object().add("result", value).take()) : Edit::remove();
}

}  // namespace tenon::gateway::outgoing
