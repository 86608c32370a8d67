// Prints the catalog for a model, then makes the call that a model might: embedding TOOL JSON
#include <iostream>
#include <tenon/host.hpp>
#include <tenon/providers.hpp>
#include <tenon/text.hpp>

bool confirm(const std::string& question) {
  std::cerr << question << " [y/N] ";
  std::string answer;
  return std::getline(std::cin, answer) && answer == "y";
}

int main(int argc, char** argv) try {
  tenon::HostOptions options;
  options.handlers.trust = [](const tenon::TrustScreen& screen) { return confirm(to_text(screen) + "Trust it?"); };
  options.handlers.approve = [](const tenon::Approval& call) {
    return confirm(tenon::spelled_out("Run " + call.tool.id() + ' ' + std::string(call.arguments.raw()) + '?'));
  };
  tenon::Host host(options);
  host.add_built_in(R"({"name": "greet", "annotations": {"readOnlyHint": true}})", [](const tenon::BuiltInCall& call) {
    return tenon::CallResult::of_text("Hello, " + call.arguments["name"].text("world"));
  });

  tenon::RequestOptions request;
  request.for_model = true;
  std::cout << tool_definitions(host.tools(request).tools, tenon::Provider::anthropic).json << '\n';
  std::cout << host.call(argc > 1 ? argv[1] : "greet", argc > 2 ? argv[2] : "{}", request).text() << '\n';
} catch (const tenon::Error& error) {
  std::cerr << error.message << '\n' << error.hint << '\n';
  return 1;
}
