// JSON, and the JSON-RPC envelopes that both sides of the gateway read.
#include <rapidjson/memorystream.h>

#include <tenon/json/canonical.hpp>
#include <tenon/mcp/json_rpc.hpp>

#include "gateway/backends/resource_uris.hpp"
#include "gateway/errors.hpp"
#include "gateway/outgoing/outgoing.hpp"
#include "gateway/sessions/client_message.hpp"
#include "target.hpp"

namespace tenon::fuzz {
namespace {

using Tokens = std::vector<std::string>;

/// The second opinion: RapidJSON in its usual mode. The names are those of its Handler concept.
struct TokenCollector : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TokenCollector> {
  bool add(std::string token) {
    tokens.push_back(std::move(token));
    return true;
  }
  bool Null() { return add("null"); }
  bool Bool(bool value) { return add(value ? "true" : "false"); }
  bool RawNumber(const char* text, size_t size, bool /*copy*/) { return add({text, size}); }
  bool String(const char* text, size_t size, bool /*copy*/) { return add('"' + std::string(text, size)); }
  bool StartObject() { return add("{"); }
  bool StartArray() { return add("["); }
  bool EndObject(size_t /*members*/) { return add("end"); }
  bool EndArray(size_t /*items*/) { return add("end"); }

  Tokens tokens;
};

void collect_tokens(json::View value, Tokens& tokens) {
  if (!value.is_array() && !value.is_object())
    return tokens.push_back(value.is_string() ? '"' + value.text() : std::string(value.raw()));
  tokens.emplace_back(1, value.raw().front());
  value.each_item([&](json::View item) { collect_tokens(item, tokens); });
  value.each_member([&](json::View key, json::View member) {
    require(key.is(key.text()) && value[key.text()].exists());
    collect_tokens(key, tokens);
    collect_tokens(member, tokens);
  });
  tokens.emplace_back("end");
}

void check_json(std::string_view input) {
  require(json::unquote(json::quote(input)) == input);
  const json::View value(input);
  if (!json::is_valid(input)) {
    // The answers are unspecified, but must be safe.
    for (const json::Member& member : value.members()) member.value.texts();
    for (const json::View item : value.items()) item["a"].number();
    return;
  }
  const std::string canonical = json::canonical(value);
  require(json::is_valid(canonical) && json::canonical(json::View(canonical)) == canonical);

  Tokens seen;
  collect_tokens(value, seen);
  TokenCollector expected;
  rapidjson::MemoryStream stream(input.data(), input.size());
  const auto code = rapidjson::Reader().Parse<rapidjson::kParseNumbersAsStringsFlag>(stream, expected).Code();
  if (code == rapidjson::kParseErrorStringUnicodeSurrogateInvalid || code == rapidjson::kParseErrorNumberTooBig) return;
  require(code == rapidjson::kParseErrorNone && seen == expected.tokens);
}

/// Whether `text` is one line that answers `id`.
bool answers(const std::string& text, json::View id) {
  const mcp::Envelope message{json::View(text)};
  return json::is_valid(text, SIZE_MAX / 2) && text.find_first_of("\r\n") == std::string::npos &&
         message.is_response() && json::canonical(message.id) == json::canonical(id);
}

void check_json_rpc(std::string_view input) {
  if (!json::is_valid(input)) return;
  const mcp::Envelope message{json::View(input)};
  require(message.is_request() + message.is_notification() + message.is_response() <= 1);
  require(message.id.raw() == json::View(input)["id"].raw());
  if (!message.id) return;
  if (message.result) require(answers(mcp::result_text(message.id, message.result), message.id));
  if (message.error) require(answers(mcp::error_text(message.id, mcp::remote_error(message.error)), message.id));
}

gateway::Client::Traits traits_of(const mcp::Envelope& message) {
  if (message.method.is("initialize")) return gateway::handshake_traits({}, message.params, {});
  gateway::require_stateless_revision(gateway::stated_revision(message.params["_meta"]));
  return gateway::stateless_traits({}, message.params["_meta"], {});
}

/// Takes the steps of the gateway, for a server that gives the params back as its result.
void check_gateway_message(json::View text) {
  const gateway::ClientMessage message(text);
  const json::View id = message.id.is_string() || message.id.is_number() ? message.id : json::View();
  require(!message.params.exists() || json::is_valid(message.params.raw(), SIZE_MAX / 2));
  try {
    gateway::check_envelope(message);
    const gateway::Client client("client", traits_of(message));
    const std::string method = message.method.text();
    gateway::require_method_of_era(client, method);
    const gateway::ResourceUris resource_uris;
    if (const json::View uri = message.params["uri"]; uri.is_string()) {
      const gateway::ResourceUris::Location location = resource_uris.locate(uri.text());
      const gateway::ResourceUris::Location again =
          resource_uris.locate(resource_uris.public_uri(location.server, location.uri));
      require(again.server == location.server && again.uri == location.uri);
    }
    const std::string result = gateway::outgoing::result_for(
        {.revision = client.traits().revision, .method = method, .implementation = json::View("{}")},
        resource_uris.with_public_uris("server", std::string(message.params.raw())));
    require(answers(mcp::result_text(id, json::View(result)), id));
  } catch (const Error& error) {
    require(answers(gateway::error_response(message.id, error), id));
  }
}

void check_gateway(std::string_view input) {
  const auto messages = unless_refused([&] {
    const json::View body = gateway::parse_message(input);
    return body.is_array() ? gateway::batch_items(body) : std::vector{body};
  });
  for (const json::View message : messages.value_or(std::vector<json::View>())) check_gateway_message(message);
}

const Target json_target("json", check_json);
const Target json_rpc_target("json-rpc", check_json_rpc);
const Target gateway_target("gateway", check_gateway);

}  // namespace
}  // namespace tenon::fuzz
