#include "mcp/message_text.hpp"

#include <tenon/mcp/protocol.hpp>

namespace tenon::mcp {
namespace {

/// Appends the members of a request's `_meta`, each followed by a comma.
void append_meta(std::string& out, int64_t id, const Request& request, json::View given, json::View own) {
  const auto append = [&](json::View key, json::View value) {
    out.append(key.raw()).append(1, ':').append(value.raw()) += ',';
  };
  given.each_member([&](json::View key, json::View value) {
    const bool is_ours = key.is("progressToken") || key.is(meta::protocol_version) || key.is(meta::client_info) ||
                         key.is(meta::client_capabilities) || key.is(meta::log_level);
    if (!is_ours) append(key, value);
  });
  if (request.caller) {
    // The id doubles as the progress token, so no caller's token can clash with another's.
    out += R"("progressToken":)";
    json::append(out, id);
    out += ',';
  }
  if (!given && own.raw().size() > 2) {
    out.append(own.raw().substr(1, own.raw().size() - 2)) += ',';
    return;
  }
  // A relayed client's `_meta` overrides Tenon's, except for the revision.
  own.each_member([&](json::View key, json::View ours) {
    const json::View theirs = key.is(meta::protocol_version) ? json::View() : given[key.text()];
    append(key, theirs ? theirs : ours);
  });
}

void close_object(std::string& out) {
  if (out.back() == ',') out.pop_back();
  out += '}';
}

}  // namespace

std::string on_one_line(std::string text) {
  for (const char line_break : {'\n', '\r'}) {
    for (size_t at = text.find(line_break); at != std::string::npos; at = text.find(line_break, at)) text[at] = ' ';
  }
  return text;
}

// It is written in one piece, since a builder for each level would copy the arguments once for each.
RequestText::RequestText(int64_t id, const Request& request, json::View own_meta) {
  constexpr size_t room_for_the_rest = 192;
  text.reserve(request.params.raw().size() + request.arguments.raw().size() + own_meta.raw().size() +
               room_for_the_rest);
  text += R"({"jsonrpc":"2.0","id":)";
  json::append(text, id);
  text += R"(,"method":)";
  json::append_quoted(text, request.method);
  text += R"(,"params":{)";

  json::View given_meta;
  std::array<json::View, 3> names;
  request.params.each_member([&](json::View key, json::View value) {
    if (key.is("name")) names[0] = value;
    if (key.is("uri")) names[1] = value;
    if (key.is("taskId")) names[2] = value;
    if (key.is("_meta")) {
      given_meta = value;
    } else {
      text.append(key.raw()).append(1, ':').append(value.raw()) += ',';
    }
  });
  if (const auto* found = std::ranges::find_if(names, &json::View::is_string); found != names.end())
    name = found->text();
  if (request.arguments.exists()) text.append(R"("arguments":)").append(request.arguments.raw()) += ',';

  const size_t without_meta = text.size();
  text += R"("_meta":{)";
  append_meta(text, id, request, given_meta, own_meta);
  if (text.back() == '{') {
    text.resize(without_meta);
  } else {
    close_object(text);
  }
  close_object(text);
  text += '}';
  text = on_one_line(std::move(text));
}

}  // namespace tenon::mcp
