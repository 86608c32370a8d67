#include "content.hpp"

#include <utility>

namespace tenon::a2a {
namespace {

/// Empty if the part holds no file.
json::Object file_block(json::View part) {
  const json::View file = part["file"].is_object() ? part["file"] : part;
  const std::string type = first_of(file, {"mediaType", "mimeType", "media_type", "mime_type"}).text();
  const std::string name = first_of(file, {"filename", "name"}).text();
  json::Object block;
  if (const json::View url = first_of(file, {"url", "uri", "fileWithUri", "file_with_uri"}); url.is_string()) {
    block.add("type", "resource_link").add("uri", url).add("name", name.empty() ? url.text() : name);
    return block.add_if(!type.empty(), "mimeType", type);
  }
  const json::View bytes = first_of(file, {"raw", "bytes", "fileWithBytes", "file_with_bytes"});
  if (!bytes.is_string()) return block;
  if (type.starts_with("image/") || type.starts_with("audio/")) {
    return block.add("type", type.substr(0, type.find('/'))).add("data", bytes).add("mimeType", type);
  }
  json::Object resource;
  resource.add("uri", "a2a:///" + path_segment(name.empty() ? "file" : name));
  resource.add_if(!type.empty(), "mimeType", type).add("blob", bytes);
  return block.add("type", "resource").add("resource", resource);
}

/// HTTP+JSON 0.3 wraps the value once more.
json::View data_in(json::View part, bool may_be_wrapped) {
  const json::View data = part["data"];
  return may_be_wrapped && data["data"].is_object() && data.members().size() == 1 ? data["data"] : data;
}

}  // namespace

json::View first_of(json::View object, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const json::View member = object[name]) return member;
  }
  return {};
}

void Content::add_parts(json::View parts, bool continues) {
  parts.each_item([&](json::View part) {
    if (!std::exchange(continues, false) || !part["text"].is_string()) close_text();
    add_part(part);
  });
}

void Content::add_part(json::View part) {
  if (part["text"].is_string()) {
    open_text_ += part["text"].text();
  } else if (const json::Object file = file_block(part); !file.empty()) {
    blocks_.add(file);
  } else if (part["data"].exists()) {
    const json::View data = data_in(part, wraps_data_);
    data_.add(data);
    add_text(data.raw());
  } else {
    add_text(part.text(part.raw()));  // of no known kind, but not to be lost
  }
}

void Content::add_text(std::string_view text) {
  close_text();
  open_text_ = text;
  close_text();
}

void Content::close_text() {
  if (!open_text_.empty()) blocks_.add(json::Object().add("type", "text").add("text", std::exchange(open_text_, {})));
}

const json::Array& Content::finish() {
  close_text();
  return blocks_;
}

}  // namespace tenon::a2a
