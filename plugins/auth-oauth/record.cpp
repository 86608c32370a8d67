#include "record.hpp"

#include <tenon/json.hpp>
#include <type_traits>

namespace tenon::oauth {
namespace {

constexpr int record_version = 1;

/// The stored format: calls `field(name, member)` for each member, to read it or to write it.
template <class Part, class Field>
void each_stored_field(Part& part, Field field) {
  using Type = std::remove_const_t<Part>;
  if constexpr (std::is_same_v<Type, AuthServer>) {
    field("issuer", part.issuer);
    field("token_endpoint", part.token_endpoint);
    field("revocation_endpoint", part.revocation_endpoint);
    field("sends_iss", part.sends_iss);
  } else if constexpr (std::is_same_v<Type, Client>) {
    field("authority", part.auth_server);
    field("client_id", part.id);
    field("auth_method", part.auth_method);
    field("dynamic", part.is_dynamic);
    field("client_secret", part.secret);
    field("expires_at_ms", part.expires_at);
    field("redirect_uri", part.redirect_uri);
    field("allowed_scopes", part.allowed_scopes);
  } else if constexpr (std::is_same_v<Type, GrantParams>) {
    field("client", part.client);
    field("resource", part.resource);
    field("scopes", part.scopes);
    field("dpop_key", part.dpop_key);
  } else if constexpr (std::is_same_v<Type, Grant>) {
    field("terms", part.params);
    field("access_token", part.access_token);
    field("refresh_token", part.refresh_token);
    field("dpop", part.is_dpop);
    field("issued_at_ms", part.issued_at);
    field("expires_at_ms", part.expires_at);
  } else if constexpr (std::is_same_v<Type, PendingAuthorization>) {
    field("terms", part.params);
    field("url", part.url);
    field("redirect_uri", part.redirect_uri);
    field("state", part.state);
    field("verifier", part.verifier);
    field("expires_at_ms", part.expires_at);
  } else {
    field("identity", part.identity);
    field("client", part.client);
    field("grant", part.grant);
    field("pending", part.pending);
  }
}

template <class Value>
void load_field(json::View stored, Value& value) {
  if constexpr (std::is_same_v<Value, bool>) {
    value = stored.flag();
  } else if constexpr (std::is_same_v<Value, int64_t>) {
    value = stored.integer().value_or(0);
  } else if constexpr (std::is_same_v<Value, std::string> || std::is_same_v<Value, Scopes>) {
    value = Value(stored.text());
  } else if constexpr (requires { value.has_value(); }) {
    if (stored.is_object()) load_field(stored, value.emplace(typename Value::value_type()));
  } else {
    each_stored_field(value, [&](const char* name, auto& member) { load_field(stored[name], member); });
  }
}

template <class Value>
void store_field(json::Object& out, const char* name, const Value& value) {
  if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>) {
    out.add(name, value);
  } else if constexpr (std::is_same_v<Value, Scopes>) {
    out.add(name, value.text());
  } else if constexpr (requires { value.has_value(); }) {
    if (value) store_field(out, name, *value);
  } else {
    json::Object inner;
    each_stored_field(value, [&](const char* key, const auto& member) { store_field(inner, key, member); });
    out.add(name, inner);
  }
}

}  // namespace

Record Record::parse(std::string_view text) {
  const json::View stored(text);
  if (stored["version"].integer().value_or(0) > record_version) {
    throw Error(Status::unsupported, "this server's sign-in was stored by a newer Tenon",
                "Use that version, or delete the server's file in the vault and sign in again.");
  }
  Record record;
  load_field(stored, record);
  return record;
}

std::string Record::text() const {
  json::Object out;
  out.add("version", record_version);
  each_stored_field(*this, [&](const char* name, const auto& member) { store_field(out, name, member); });
  return out.take();
}

}  // namespace tenon::oauth
