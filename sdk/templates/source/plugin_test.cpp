#include <iostream>
#include <tenon/sdk/testing.hpp>
#include <tenon/sdk/testing/contracts.hpp>

using namespace tenon;
using namespace tenon::sdk::testing;

int main() try {
  const FakeHost host(load(PLUGIN_LIBRARY));
  Checks checks = source_contract(host, "my-plugin", "{}", "greet", R"({"name": "Ada"})");

  const auto uses_the_greeting = [&] {
    Source source(host, "my-plugin", R"({"greeting": "Welcome"})");
    const std::string result = source.call_tool("greet", R"({"name": "Ada"})");
    expect_equal(json::View(result)["content"].items().at(0)["text"].text(), "Welcome, Ada!");
  };
  checks.push_back({"it uses the configured greeting", uses_the_greeting});
  return run(checks);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
