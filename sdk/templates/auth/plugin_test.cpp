#include <fstream>
#include <iostream>
#include <tenon/sdk/testing.hpp>
#include <tenon/sdk/testing/contracts.hpp>

using namespace tenon;
using namespace tenon::sdk::testing;

int main() try {
  const FakeHost host(load(PLUGIN_LIBRARY));
  const std::string settings = R"({"token_file": "test-token"})";
  std::ofstream("test-token") << "first-token\n";
  Checks checks = auth_contract(host, "my-plugin", settings);

  const auto picks_up_a_new_token = [&] {
    Auth auth(host, "my-plugin", settings);
    const Challenge refusal{auth.authorize().generation, 401, {}};
    expect(!auth.challenge(refusal), "no second try with the same token");
    std::ofstream("test-token") << "second-token\r\n";
    expect(auth.challenge(refusal), "a second try with the new token");
    expect_equal(auth.authorize().headers.at(0).second, "Bearer second-token");
  };
  checks.push_back({"it picks up a new token after a 401", picks_up_a_new_token});
  return run(checks);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
