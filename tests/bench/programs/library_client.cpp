// An application on the embedding API. It calls the echo tool of a server in the user's config.
#include <chrono>
#include <iostream>
#include <stdexcept>
#include <tenon/host.hpp>

namespace {

constexpr const char* usage =
    "usage: tenon-bench-client rate TOOL WARM_UP CALLS   prints the calls a second\n"
    "       tenon-bench-client print TOOL TEXT           prints one result's text";

std::string echo(tenon::Host& host, const std::string& tool, const std::string& text) {
  return host.call(tool, tenon::json::Object().add("text", text).raw()).text();
}

/// Every call has a text of its own, so no reply can stand in for another.
void call_in_a_row(tenon::Host& host, const std::string& tool, int calls) {
  for (int call = 0; call < calls; ++call) {
    const std::string text = "call " + std::to_string(call);
    if (echo(host, tool, text) != text) throw std::runtime_error("a wrong result for " + text);
  }
}

double calls_a_second(tenon::Host& host, const std::string& tool, int warm_up, int calls) {
  call_in_a_row(host, tool, warm_up);
  const auto start = std::chrono::steady_clock::now();
  call_in_a_row(host, tool, calls);
  return calls / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> args(argv + 1, argv + argc);
  tenon::Host host({.actions_when_unset = tenon::ActionPolicy::allow});
  if (args.size() == 4 && args[0] == "rate") {
    std::cout << calls_a_second(host, args[1], std::stoi(args[2]), std::stoi(args[3])) << '\n';
  } else if (args.size() == 3 && args[0] == "print") {
    std::cout << echo(host, args[1], args[2]);
  } else {
    throw std::invalid_argument(usage);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
