#include "scenarios.hpp"

#include <array>
#include <cstdio>
#include <stdexcept>

namespace conformance {
namespace {

namespace json = tenon::json;
using tenon::Host;

std::string id_of(std::string_view tool) { return std::string(server).append(":").append(tool); }

void call(Host& host, std::string_view tool, std::string_view arguments = "{}") {
  const tenon::CallResult result = host.call(id_of(tool), arguments);
  if (result.is_error()) throw std::runtime_error(std::string(tool) + " failed: " + result.text());
}

void connect_only(Host& host, json::View /*context*/) { host.info(server); }

void list_tools(Host& host, json::View /*context*/) { host.tools_of(server); }

void add_numbers(Host& host, json::View /*context*/) { call(host, "add_numbers", R"({"a":5,"b":3})"); }

void call_every_tool(Host& host, json::View /*context*/) {
  for (const tenon::Tool& tool : host.tools_of(server)) call(host, tool.name);
}

/// Tools whose header annotations are invalid must be missing from the list.
void call_every_tool_with_a_region(Host& host, json::View /*context*/) {
  for (const tenon::Tool& tool : host.tools_of(server)) call(host, tool.name, R"({"region":"us-west1"})");
}

void use_one_of_each_kind(Host& host, json::View /*context*/) {
  call(host, host.tools_of(server).at(0).name);
  host.read_resource(server, host.resources(server).resources.at(0).uri);
  host.get_prompt(host.prompts(server).prompts.at(0));
}

void make_the_given_calls(Host& host, json::View context) {
  for (const json::View given : context["toolCalls"].items()) {
    call(host, given["name"].text(), given["arguments"].raw());
  }
}

void send_a_schema_back(Host& host, json::View /*context*/) {
  const tenon::Tool tool = host.find_tool(id_of("json_schema_2020_12_tool"));
  call(host, "json_schema_echo", json::Object().add("schema", tool.input_schema()).raw());
}

void call_the_test_tool(Host& host, json::View /*context*/) {
  host.tools_of(server);
  call(host, "test-tool");
}

/// A crash or a time-out would satisfy the suite too, so this asks for a refusal.
void fail_to_sign_in(Host& host, json::View context) {
  try {
    call_the_test_tool(host, context);
  } catch (const tenon::Error& error) {
    if (error.stage != tenon::Stage::sign_in || error.status == tenon::Status::timeout) throw;
    std::printf("refused: %s\n", error.what());
    return;
  }
  throw std::runtime_error("the sign-in should have failed");
}

json::Object no_settings(json::View /*context*/) { return {}; }

json::Object metadata_document(json::View /*context*/) {
  return json::Object().add("client_metadata_url", "https://conformance-test.local/client-metadata.json");
}

/// Most of what the suite hands over has the name of Tenon's setting for it.
json::Object given_settings(json::View context) {
  json::Object settings;
  for (const char* name : {"client_id", "client_secret", "issuer", "signing_algorithm", "idp_issuer",
                           "idp_token_endpoint", "idp_client_id", "idp_id_token"}) {
    settings.add(name, context[name]);
  }
  return settings;
}

json::Object client_secret(json::View context) { return given_settings(context).add("grant", "client_credentials"); }

json::Object client_key(json::View context) {
  return given_settings(context).add("grant", "client_credentials").add("private_key", context["private_key_pem"]);
}

json::Object workload_identity(json::View context) {
  return given_settings(context).add("grant", "jwt_bearer").add("assertion", context["valid_jwt"]);
}

json::Object enterprise_identity(json::View context) { return given_settings(context).add("grant", "enterprise"); }

constexpr std::array scenarios{
    Scenario{"initialize", list_tools},
    Scenario{"tools_call", add_numbers},
    Scenario{"elicitation-sep1034-client-defaults", call_every_tool},
    Scenario{"sse-retry", call_every_tool},
    Scenario{"request-metadata", connect_only},
    Scenario{"sep-2322-client-request-state", call_every_tool, nullptr, R"({"confirmed":true})"},
    Scenario{"http-standard-headers", use_one_of_each_kind},
    Scenario{"http-custom-headers", make_the_given_calls},
    Scenario{"http-invalid-tool-headers", call_every_tool_with_a_region},
    Scenario{"json-schema-ref-no-deref", list_tools},
    Scenario{"json-schema-2020-12-preservation", send_a_schema_back},
    Scenario{"auth/metadata-default", call_the_test_tool, no_settings},
    Scenario{"auth/metadata-var1", call_the_test_tool, no_settings},
    Scenario{"auth/metadata-var2", call_the_test_tool, no_settings},
    Scenario{"auth/metadata-var3", call_the_test_tool, no_settings},
    Scenario{"auth/scope-from-www-authenticate", call_the_test_tool, no_settings},
    Scenario{"auth/scope-from-scopes-supported", call_the_test_tool, no_settings},
    Scenario{"auth/scope-omitted-when-undefined", call_the_test_tool, no_settings},
    Scenario{"auth/scope-step-up", call_the_test_tool, no_settings},
    Scenario{"auth/token-endpoint-auth-basic", call_the_test_tool, no_settings},
    Scenario{"auth/token-endpoint-auth-post", call_the_test_tool, no_settings},
    Scenario{"auth/token-endpoint-auth-none", call_the_test_tool, no_settings},
    Scenario{"auth/offline-access-scope", call_the_test_tool, no_settings},
    Scenario{"auth/offline-access-not-supported", call_the_test_tool, no_settings},
    Scenario{"auth/authorization-server-migration", call_the_test_tool, no_settings},
    Scenario{"auth/iss-supported", call_the_test_tool, no_settings},
    Scenario{"auth/iss-not-advertised", call_the_test_tool, no_settings},
    Scenario{"auth/2025-03-26-oauth-metadata-backcompat", call_the_test_tool, no_settings},
    Scenario{"auth/2025-03-26-oauth-endpoint-fallback", call_the_test_tool, no_settings},
    Scenario{"auth/dpop", call_the_test_tool, no_settings},
    Scenario{"auth/dpop-nonce", call_the_test_tool, no_settings},
    Scenario{"auth/basic-cimd", call_the_test_tool, metadata_document},
    Scenario{"auth/pre-registration", call_the_test_tool, given_settings},
    Scenario{"auth/client-credentials-basic", call_the_test_tool, client_secret},
    Scenario{"auth/client-credentials-jwt", call_the_test_tool, client_key},
    Scenario{"auth/wif-jwt-bearer", call_the_test_tool, workload_identity},
    Scenario{"auth/enterprise-managed-authorization", call_the_test_tool, enterprise_identity},
    Scenario{"auth/scope-retry-limit", fail_to_sign_in, no_settings},
    Scenario{"auth/resource-mismatch", fail_to_sign_in, no_settings},
    Scenario{"auth/iss-supported-missing", fail_to_sign_in, no_settings},
    Scenario{"auth/iss-wrong-issuer", fail_to_sign_in, no_settings},
    Scenario{"auth/iss-unexpected", fail_to_sign_in, no_settings},
    Scenario{"auth/iss-normalized", fail_to_sign_in, no_settings},
    Scenario{"auth/metadata-issuer-mismatch", fail_to_sign_in, no_settings},
};

}  // namespace

const Scenario& find_scenario(std::string_view name) {
  for (const Scenario& scenario : scenarios) {
    if (scenario.name == name) return scenario;
  }
  throw std::invalid_argument("the driver has no scenario \"" + std::string(name) + "\"; add it to scenarios.cpp");
}

}  // namespace conformance
