#include "scenarios.hpp"

#include <array>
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

constexpr std::array scenarios{
    Scenario{"initialize", list_tools},
    Scenario{"tools_call", add_numbers},
    Scenario{"elicitation-sep1034-client-defaults", call_every_tool},
    Scenario{"sse-retry", call_every_tool},
    Scenario{"request-metadata", connect_only},
    Scenario{"sep-2322-client-request-state", call_every_tool, R"({"confirmed":true})"},
    Scenario{"http-standard-headers", use_one_of_each_kind},
    Scenario{"http-custom-headers", make_the_given_calls},
    Scenario{"http-invalid-tool-headers", call_every_tool_with_a_region},
    Scenario{"json-schema-ref-no-deref", list_tools},
    Scenario{"json-schema-2020-12-preservation", send_a_schema_back},
};

}  // namespace

const Scenario& find_scenario(std::string_view name) {
  for (const Scenario& scenario : scenarios) {
    if (scenario.name == name) return scenario;
  }
  throw std::invalid_argument("the driver has no scenario \"" + std::string(name) + "\"; add it to scenarios.cpp");
}

}  // namespace conformance
