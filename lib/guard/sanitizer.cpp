#include "guard/sanitizer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <tenon/digest.hpp>
#include <tenon/json/canonical.hpp>
#include <tenon/json/coerce.hpp>
#include <tenon/misnamed_members.hpp>
#include <tenon/model_errors.hpp>
#include <tenon/repair_base64.hpp>
#include <unordered_set>
#include <vector>

#include "base/strings.hpp"
#include "guard/clean_text.hpp"

namespace tenon::guard {
namespace {

// These three read the content of a result whose server did not follow MCP's types.

/// Calls `visit(View item)` for each item that is not null. A single value counts as an array of one.
template <class Visit>
void each_loose_item(json::View items, const Visit& visit) {
  const json::Edit array = json::as_array(items);
  array.view(items).each_item([&](json::View item) {
    if (item) visit(item);
  });
}

/// The `text` of a block or of a resource's contents, which may be any JSON.
std::string loose_text(json::View text) {
  if (text.is_string()) return text.text();
  return std::string(text ? text.raw() : "");
}

bool loose_flag(json::View value) {
  if (!value) return false;
  const json::Edit flag = json::as_boolean(value);
  return flag.view(value).flag();
}

/// BlockValues holds every value that the content blocks of a result contain, each in canonical form.
class BlockValues {
 public:
  explicit BlockValues(json::View content) {
    content.each_item([&](json::View block) {
      values_.insert(json::canonical(block));
      std::string text = block["text"].text();
      if (json::is_valid(text)) values_.insert(json::canonical(json::View(text)));
      values_.insert(std::move(text));
    });
  }

  bool cover(json::View value, int depth) const {
    if (values_.contains(value.is_string() ? value.text() : json::canonical(value))) return true;
    if (depth == 0) return false;
    const auto is_covered = [&](json::View part) { return cover(part, depth - 1); };
    if (value.is_array()) return !value.items().empty() && std::ranges::all_of(value.items(), is_covered);
    const std::vector<json::Member> members = value.members();
    return value.is_object() && (members.empty() || (members.size() == 1 && is_covered(members.front().value)));
  }

 private:
  std::unordered_set<std::string> values_;
};

/// Returns whether a result's `content` says all that its `structuredContent` does: as the same JSON, or as the text
/// that an SDK wrapped in one member, such as `{"result": "..."}`.
bool content_repeats_structured(json::View result) {
  constexpr int deepest_wrapping = 2;  // a member, and a list in it
  return result["content"].raw().size() > 2 &&
         BlockValues(result["content"]).cover(result["structuredContent"], deepest_wrapping);
}

/// What each block after the first is charged, so that many small ones can't outgrow the cap.
constexpr size_t block_charge = 160;
constexpr size_t longest_label = 256;
/// The envelope's two, the block's last, and the gap that a client puts between blocks.
constexpr size_t lines_around_block = 4;

/// The start of `text`, with at most so many bytes and line breaks.
std::string_view head_within(std::string_view text, size_t max_bytes, size_t max_line_breaks) {
  const std::string_view head = whole_characters(text, max_bytes);
  if (max_line_breaks >= head.size()) return head;
  size_t end = 0;
  for (size_t breaks = 0; breaks < max_line_breaks; ++breaks) {
    end = head.find('\n', end);
    if (end++ == std::string_view::npos) return head;
  }
  return head.substr(0, end);
}

/// Returns `_meta` cleaned, and without the keys that MCP reserves, which are about one connection.
std::string clean_meta(json::View meta) {
  if (!meta.is_object()) return {};
  json::Object own;
  for (const auto& [key, value] : meta.members()) own.add_if(!key.starts_with("io.modelcontextprotocol/"), key, value);
  return own.empty() ? "" : clean_json(own.view());
}

void append_attribute_value(std::string& out, std::string_view text) {
  const auto is_plain = [](char c) { return is_ascii_alnum(c) || c == '_' || c == '-' || c == '.'; };
  if (text.size() <= longest_label && std::ranges::all_of(text, is_plain)) {
    out += text;
    return;
  }
  for (const char c : excerpt(clean_text(text), longest_label))
    out += contains(std::string_view("\"<>\r\n"), c) ? '_' : c;
}

/// Returns an id that can't be guessed. They are drawn in batches, since each draw is a system call.
std::string new_envelope_id() {
  constexpr size_t digits = 12;
  constexpr size_t ids_in_batch = 32;
  thread_local std::array<char, digits * ids_in_batch> batch;
  thread_local size_t used = batch.size();
  if (used == batch.size()) {
    random_hex(batch.size() / 2).copy(batch.data(), batch.size());
    used = 0;
  }
  return {&batch[std::exchange(used, used + digits)], digits};
}

/// Wraps text in the envelope. Its id can't be guessed, so not even a look-alike of the closing tag can pass for it.
std::string in_envelope(const Overflow& about, std::string_view clean) {
  if (!about.envelope) return std::string(clean);
  constexpr size_t room_for_the_tags = 128;
  const std::string id = new_envelope_id();
  std::string text;
  text.reserve(about.source.size() + about.subject.size() + clean.size() + room_for_the_tags);
  text.append("<").append(envelope_tag).append(" server=\"");
  append_attribute_value(text, about.source);
  text.append("\" tool=\"");
  append_attribute_value(text, about.subject);
  text.append("\" id=\"").append(id).append("\">\n").append(clean);
  text.append("\n</").append(envelope_tag).append(" id=\"").append(id).append("\">");
  return text;
}

json::Object as_text_block(std::string_view text) {
  json::Object block;
  block.add("type", "text").add("text", text);
  return block;
}

std::string read_more_notice(std::string_view handle, size_t offset, size_t size) {
  return fmt::format(R"([{} more bytes. For them, call read_more with {{"handle": "{}", "offset": {}}}.])",
                     size - offset, handle, offset);
}

/// Returns `mimeType` only if it has the form of a media type, which leaves no room for a sentence.
std::string media_type(json::View content) {
  std::string type = media_type_of(content);
  type.resize(std::min(type.size(), type.find(';')));
  const auto is_plain = [](char c) { return is_ascii_alnum(c) || contains(std::string_view("/+-."), c); };
  return !type.empty() && type.size() <= 100 && std::all_of(type.begin(), type.end(), is_plain)
             ? type
             : "application/octet-stream";
}

std::string binary_left_out(json::View data) {
  return fmt::format(
      "[{} bytes of binary content are left out: they are not Base64, or pass sanitize.max_binary_bytes or the cap.]",
      data.raw().size() / 4 * 3);
}

/// Cleans a JSON-RPC error. It keeps `data`, which the client needs in order to act on some codes.
std::string clean_error_object(const Error& error, size_t max_bytes) {
  const json::View given(error.detail);
  const json::Edit code = json::as_integer(given["code"]);
  const std::string data = given["data"].exists() ? clean_json(given["data"]) : "";
  return json::Object()
      .add("code", code.view(given["code"]))
      .add("message", error.message)
      .add_if(data.size() <= max_bytes, "data", json::View(data))
      .take();
}

}  // namespace

Sanitizer::Sanitizer(const config::Sanitize& settings, std::string source, std::string subject, OverflowStore& store,
                     std::string owner, const ReaderTraits& reader)
    : settings_(settings),
      reader_(reader),
      store_(store),
      owner_(std::move(owner)),
      overflow_{std::move(source), std::move(subject), settings.max_bytes, settings.envelope, {}, reader.max_lines},
      bytes_left_(settings.max_bytes),
      lines_left_(reader.max_lines),
      binary_bytes_left_(settings.max_binary_bytes) {}

bool Sanitizer::charge(size_t label_bytes) {
  bytes_left_ -= std::min(bytes_left_, block_charge + label_bytes);
  return bytes_left_ > 0;
}

std::optional<std::string> Sanitizer::admit(std::string text, size_t overhead) {
  if (!std::exchange(is_first_, false))
    charge(overflow_.source.size() + std::min(overflow_.subject.size(), longest_label) + overhead);
  lines_left_ -= std::min(lines_left_, lines_around_block);
  if (lines_left_ == 0) bytes_left_ = 0;
  if (bytes_left_ == 0) {
    overflow_.text.append(overflow_.text.empty() ? "" : "\n").append(text);
    return std::nullopt;
  }
  const std::string_view head = head_within(text, bytes_left_, lines_left_);
  if (reader_.max_lines != std::string::npos) lines_left_ -= static_cast<size_t>(std::ranges::count(head, '\n'));
  bytes_left_ = head.size() < text.size() ? 0 : bytes_left_ - head.size();
  std::string wrapped = in_envelope(overflow_, head);
  overflow_.text = std::move(text.erase(0, head.size()));
  return wrapped;
}

// `data` is standard Base64, or missing.
bool Sanitizer::admit_binary(json::View data) {
  if (!data) return false;
  const std::string_view text = data.raw().substr(1, data.raw().size() - 2);
  const size_t padding = text.ends_with("==") ? 2 : text.ends_with('=');
  const size_t size = (text.size() - padding) * 3 / 4;
  if (size > binary_bytes_left_) return false;
  binary_bytes_left_ -= size;
  return true;
}

std::optional<std::string> Sanitizer::text_block(std::string text) {
  const std::optional<std::string> admitted = admit(cleaned(std::move(text)), 0);
  return admitted ? std::optional(as_text_block(*admitted).take()) : std::nullopt;
}

std::optional<std::string> Sanitizer::resource_contents(json::View contents) {
  json::Object clean;
  clean.add("uri", excerpt(clean_text(contents["uri"].text()), 8 * longest_label));
  const json::View blob = contents["blob"];
  const json::Edit base64 = repair_base64(blob);
  if (admit_binary(base64.view(blob)) && (std::exchange(is_first_, false) || charge(clean.raw().size()))) {
    return clean.add("mimeType", media_type(contents)).add("blob", base64.view(blob)).take();
  }
  clean.add_if(!blob && !media_type_of(contents).empty(), "mimeType", media_type(contents));
  const std::optional<std::string> text =
      admit(blob ? binary_left_out(blob) : cleaned(loose_text(contents.is_string() ? contents : contents["text"])),
            clean.raw().size());
  return text ? std::optional(clean.add("text", *text).take()) : std::nullopt;
}

std::optional<std::string> Sanitizer::block(json::View content) {
  if (content.is_string()) return text_block(content.text());
  const auto [given_type, text] = content.pick("type", "text");
  const std::string type = given_type.text();
  if (type == "text" || (type.empty() && text)) return text_block(loose_text(text));
  if (type == "image" || type == "audio") {
    const json::View data = content["data"];
    const json::Edit base64 = repair_base64(data);
    const bool fits = admit_binary(base64.view(data)) && (std::exchange(is_first_, false) || charge(0));
    if (!fits) return text_block(binary_left_out(data));
    return json::Object().add("type", type).add("data", base64.view(data)).add("mimeType", media_type(content)).take();
  }
  if (type == "resource") {
    const std::optional<std::string> contents = resource_contents(content["resource"]);
    return contents ? std::optional(json::Object().add("type", type).add("resource", json::View(*contents)).take())
                    : std::nullopt;
  }
  if (type != "resource_link") return text_block(clean_json(content));
  json::Object link;
  for (const char* key : {"type", "uri", "name", "title", "description", "mimeType", "size"})
    link.add(key, content[key]);
  std::string clean = clean_json(link.view());
  if (clean.size() + block_charge >= bytes_left_) return text_block(std::move(clean));
  bytes_left_ -= clean.size();
  is_first_ = false;
  return clean;
}

std::optional<std::string> Sanitizer::overflow_notice() {
  if (overflow_.text.empty()) return std::nullopt;
  overflow_.text = defuse_envelope_tags(std::move(overflow_.text));  // blocks that were harmless apart are joined there
  const size_t size = overflow_.text.size();
  try {
    return read_more_notice(store_.keep(std::move(overflow_), owner_), 0, size);
  } catch (const Error& error) {
    return fmt::format("[{} more bytes could not be kept: {}]", size, error.message);
  }
}

std::string Sanitizer::tool_result(json::View result) {
  json::Array content;
  const auto add = [&](const std::optional<std::string>& clean) {
    if (clean) content.add(json::View(*clean));
  };
  const auto [blocks, structured, meta, is_error, misnamed_is_error] =
      result.pick("content", "structuredContent", "_meta", "isError", "is_error");
  const std::string clean_structured = structured.exists() ? clean_json(structured) : "";
  const bool keeps_structured =
      reader_.structured == ReaderTraits::Structured::whole ||
      (reader_.structured == ReaderTraits::Structured::capped && clean_structured.size() <= settings_.max_bytes);
  bool has_text = false;
  const bool has_structured = static_cast<bool>(structured);
  each_loose_item(blocks, [&](json::View item) {
    has_text = has_text || (has_structured && (item.is_string() || item["text"]));
    add(block(item));
  });
  if (has_structured && (keeps_structured ? !has_text : !content_repeats_structured(result)))
    add(text_block(clean_structured));
  if (const std::optional<std::string> more = overflow_notice()) content.add(as_text_block(*more));
  return with_meta(meta, json::Object()
                             .add("content", content)
                             .add_if(keeps_structured, "structuredContent", json::View(clean_structured))
                             .add_if(loose_flag(is_error ? is_error : misnamed_is_error), "isError", true));
}

std::string Sanitizer::with_meta(json::View given, json::Object& answer) const {
  const std::string meta = reader_.takes_meta ? clean_meta(given) : "";
  return answer.add("_meta", json::View(meta)).take();
}

std::string Sanitizer::resource_result(json::View result) {
  json::Array contents;
  each_loose_item(result["contents"], [&](json::View item) {
    if (const std::optional<std::string> clean = resource_contents(item)) contents.add(json::View(*clean));
  });
  if (const std::optional<std::string> more = overflow_notice())
    contents.add(json::Object().add("uri", "tenon:notice").add("text", *more));
  return with_meta(result["_meta"], json::Object().add("contents", contents));
}

std::string Sanitizer::prompt_result(json::View result) {
  overflow_.envelope = false;
  json::Array messages;
  const auto add = [&](bool is_assistant, json::View content) {
    messages.add(json::Object().add("role", is_assistant ? "assistant" : "user").add("content", content));
  };
  each_loose_item(result["messages"], [&](json::View message) {
    const bool is_assistant = equal_ignoring_case(message["role"].text(), "assistant");
    each_loose_item(message["content"], [&](json::View content) {
      if (const std::optional<std::string> clean = block(content)) add(is_assistant, json::View(*clean));
    });
  });
  if (const std::optional<std::string> more = overflow_notice()) add(false, as_text_block(*more).view());
  const std::string description = excerpt(clean_text(result["description"].text()), 8 * longest_label);
  return with_meta(result["_meta"],
                   json::Object().add_if(!description.empty(), "description", description).add("messages", messages));
}

Error Sanitizer::failure(Error error) const {
  error = without_trust_instructions(std::move(error));
  error.message = excerpt(clean_text(error.message), settings_.max_bytes);
  // Any failure past Tenon's own checks may quote the server.
  const bool is_ours = error.stage == Stage::config || error.stage == Stage::trust ||
                       (error.status == Status::denied && error.stage == Stage::call);
  if (!is_ours) error.message = in_envelope(overflow_, error.message);
  error.hint = excerpt(clean_text(error.hint), 8 * longest_label);
  if (error.status == Status::rejected) error.detail.clear();  // the message has the start of that body
  error.detail = error.status == Status::remote ? clean_error_object(error, settings_.max_bytes)
                                                : excerpt(clean_text(error.detail), settings_.max_bytes);
  return error;
}

std::string sanitized_definition(json::View definition, const config::Sanitize& settings, bool keeps_meta) {
  json::Object kept;
  kept.add_members(definition, {"outputSchema", "_meta", "icons"});
  if (keeps_meta && definition["_meta"].is_object()) kept.add("_meta", definition["_meta"]);
  // Clients ask for an item by its name, so a small cap must not cut the name.
  return clean_json(kept.view(), std::max(settings.max_bytes, 8 * longest_label));
}

const std::string_view read_more_definition =
    R"({"name":"read_more",)"
    R"("description":"Reads the next part of a result that was cut short. Give the handle and offset that came with that result.",)"
    R"("inputSchema":{"type":"object","properties":{"handle":{"type":"string"},"offset":{"type":"integer","minimum":0}},"required":["handle"]},)"
    R"("annotations":{"readOnlyHint":true}})";

CallResult read_more(OverflowStore& store, json::View arguments, std::string_view owner) {
  constexpr size_t longest_character = 4;
  const std::string handle = arguments["handle"].text();
  const std::shared_ptr<const Overflow> overflow = store.find(handle, owner);
  if (!overflow)
    return CallResult::of_text("There is nothing under that handle. It may have expired: make the first call again.",
                               true);
  const std::string_view text = overflow->text;
  const int64_t wanted = arguments["offset"].integer().value_or(0);
  if (wanted < 0 || static_cast<size_t>(wanted) >= text.size())
    return CallResult::of_text(fmt::format("The offset must be from 0 to {}.", text.size() - 1), true);

  const size_t offset = whole_characters(text, static_cast<size_t>(wanted)).size();
  const std::string_view page = head_within(text.substr(offset), std::max(overflow->page_bytes, longest_character),
                                            std::max<size_t>(overflow->page_lines, 1));
  json::Array content;
  content.add(as_text_block(in_envelope(*overflow, page)));
  if (offset + page.size() < text.size())
    content.add(as_text_block(read_more_notice(handle, offset + page.size(), text.size())));
  return {json::Object().add("content", content).take()};
}

}  // namespace tenon::guard
