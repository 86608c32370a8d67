#include "gateway/sessions/client_message.hpp"

#include <optional>

#include "gateway/agents.hpp"
#include "gateway/errors.hpp"

namespace tenon::gateway {
namespace {

/// PHP and Lua write an empty object this way.
bool is_empty_array(json::View value) {
  return value.is_array() && !json::View(value.raw().substr(1, value.raw().size() - 2)).exists();
}

/// The gateway's questions have numbers as ids, which some clients give back as strings.
json::View without_quotes_if_integer(json::View id) {
  if (!id.is_string()) return id;
  const json::View inside(id.raw().substr(1, id.raw().size() - 2));
  return inside.integer() && json::is_valid(inside.raw()) ? inside : id;
}

/// The object that `arguments` stands for without being one, or an empty text.
std::string object_meant_by(json::View arguments) {
  if (arguments.is_object()) return {};
  if (is_empty_array(arguments) || arguments.is("")) return "{}";
  std::string text = arguments.text();
  if (!json::View(text).is_object() || !json::is_valid(text)) text.clear();
  return text;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

Error malformed_params(const std::string& message) {
  return rpc_error(mcp::code::invalid_params, message, http_status::bad_request);
}

/// The one of mcp::handshake_revisions that `named` stands for.
std::optional<std::string_view> handshake_revision_for(std::string_view named) {
  const auto& known = mcp::handshake_revisions;
  if (named == "2024-10-07") return known.back();  // its name before it was published
  const auto* found = std::find(known.begin(), known.end(), named);
  return found == known.end() ? std::nullopt : std::optional(*found);
}

bool is_stateless_method(std::string_view method) {
  return is_among(method, {"server/discover", "subscriptions/listen"});
}

}  // namespace

ClientMessage::ClientMessage(json::View text) : Envelope(text) {
  if (id.is_null() && method.text().starts_with("notifications/")) id = {};
  if (is_response()) id = without_quotes_if_integer(id);
  if (is_empty_array(params)) params = json::View("{}");
  if (method.is("tools/call") || method.is("prompts/get")) correct_arguments();
}

void ClientMessage::correct_arguments() {
  const std::string arguments = object_meant_by(params["arguments"]);
  if (arguments.empty()) return;
  corrected_params_ = std::make_shared<const std::string>(
      json::Object().add_members(params, {"arguments"}).add("arguments", json::View(arguments)).take());
  params = json::View(*corrected_params_);
}

bool is_handshake_revision(std::string_view revision) { return handshake_revision_for(revision).has_value(); }

std::vector<std::string_view> supported_revisions() {
  std::vector<std::string_view> all{mcp::stateless_revision};
  all.insert(all.end(), mcp::handshake_revisions.begin(), mcp::handshake_revisions.end());
  return all;
}

void check_envelope(const mcp::Envelope& message) {
  if (message.is_response()) return;
  if (!message.marked || !message.method.is_string())
    throw invalid_request("the message is no JSON-RPC request, notification or response");
  if (message.id.exists() && !message.id.is_string() && !message.id.is_number())
    throw invalid_request("a request's id must be a string or a number");
  if (message.params && !message.params.is_object()) throw malformed_params("params must be an object");
}

std::vector<json::View> batch_items(json::View batch) {
  constexpr size_t longest_batch = 100;
  std::vector<json::View> items;
  batch.each_item([&](json::View item) {
    if (items.size() == longest_batch) throw invalid_request("a batch may have 100 messages at most");
    items.push_back(item);
  });
  if (items.empty()) throw invalid_request("the batch is empty");
  return items;
}

bool is_handshake(const mcp::Envelope& message) {
  return message.is_request() && message.method.is("initialize") &&
         !message.params["_meta"][mcp::meta::protocol_version].is(mcp::stateless_revision);
}

bool has_stateless_form(const mcp::Envelope& message) {
  const auto [revision, capabilities] =
      message.params["_meta"].pick(mcp::meta::protocol_version, mcp::meta::client_capabilities);
  return revision || capabilities || is_stateless_method(message.method.text());
}

std::string stated_revision(json::View meta) {
  const auto [revision, capabilities] = meta.pick(mcp::meta::protocol_version, mcp::meta::client_capabilities);
  if (revision.is_string() && capabilities.is_object()) return revision.text();
  throw malformed_params("a request without `initialize` before it needs " + std::string(mcp::meta::protocol_version) +
                         " and " + std::string(mcp::meta::client_capabilities) + " in params._meta");
}

void require_stateless_revision(const std::string& revision) {
  if (revision == mcp::stateless_revision) return;
  throw rpc_error(mcp::code::unsupported_version, "Unsupported protocol version", http_status::bad_request,
                  json::Object().add("supported", supported_revisions()).add("requested", quotable(revision)).view());
}

std::string kept_capabilities(json::View capabilities) {
  constexpr size_t longest = 16384;
  if (capabilities.raw().size() > longest) throw malformed_params("the client's capabilities are too long");
  return capabilities.is_object() ? std::string(capabilities.raw()) : "{}";
}

Client::Traits stateless_traits(const Principal& principal, json::View meta, const GatewaySettings& settings) {
  return {.principal = principal,
          .revision = mcp::stateless_revision,
          .capabilities = kept_capabilities(meta[mcp::meta::client_capabilities]),
          .input_timeout = settings.input_timeout,
          .agent = &agent_of(meta[mcp::meta::client_info])};
}

Client::Traits handshake_traits(const Principal& principal, json::View params, const GatewaySettings& settings) {
  return {
      .principal = principal,
      .revision = handshake_revision_for(params["protocolVersion"].text()).value_or(mcp::handshake_revisions.front()),
      .capabilities = kept_capabilities(params["capabilities"]),
      .input_timeout = settings.input_timeout,
      .agent = &agent_of(params["clientInfo"])};
}

Client::Traits traits_without_handshake(const Principal& principal, std::string_view revision,
                                        const GatewaySettings& settings) {
  constexpr std::string_view assumed_by_the_specification = "2025-03-26";
  return {.principal = principal,
          .revision = handshake_revision_for(revision).value_or(assumed_by_the_specification),
          .capabilities = "{}",
          .input_timeout = settings.input_timeout};
}

void require_method_of_era(const Client& client, std::string_view method) {
  const bool is_foreign =
      client.is_stateless()
          ? is_among(method, {"initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"})
          : is_stateless_method(method);
  if (is_foreign) throw unknown_method(method);
}

}  // namespace tenon::gateway
