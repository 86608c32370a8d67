#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/layout.hpp"

namespace tenon::cli {
namespace {

std::string synopsis(const Command& command) {
  return fmt::format("{}{}{}", command.name, command.operands.usage.empty() ? "" : " ", command.operands.usage);
}

std::string flag_section(std::string_view title, const std::vector<Flag>& flags) {
  Rows rows;
  for (const Flag& flag : flags) {
    const std::string letter = flag.letter.empty() ? "   " : fmt::format("{},", flag.letter);
    rows.push_back({fmt::format("{} {} {}", letter, flag.name, flag.value), std::string(flag.help)});
  }
  return rows.empty() ? "" : fmt::format("\n{}:\n{}", title, columns(rows, "  "));
}

std::string example_section(const std::vector<std::string_view>& examples) {
  std::string text = "\nExamples:\n";
  for (const std::string_view example : examples) text += indented(example, "  ");
  return text;
}

std::string program_help() {
  Rows rows;
  for (const Command& command : all_commands()) {
    if (!command.hidden) rows.push_back({synopsis(command), std::string(command.summary)});
  }
  return "Tenon connects to MCP servers and calls their tools.\n\nUsage: tenon [COMMAND] [FLAGS]\n\nCommands:\n" +
         columns(rows, "  ") + flag_section("Flags", global_flags()) +
         example_section({"tenon add files npx -y @modelcontextprotocol/server-filesystem ~/docs", "tenon tools files",
                          "tenon call files:read_text_file path=notes.txt", "tenon call --help"}) +
         "\nExit status: 0 done; 1 the tool or server reported an error; 2 usage, config or unknown name;\n"
         "3 no connection or timed out; 4 not trusted or denied; 5 sign-in needed; 130 interrupted.\n";
}

}  // namespace

std::string help_text(const Command* command) {
  if (!command) return program_help();
  return fmt::format("{}.\n\nUsage: tenon {}\n", command->summary, synopsis(*command)) +
         flag_section("Flags", command->flags) + flag_section("Global flags", global_flags()) +
         example_section(command->examples);
}

}  // namespace tenon::cli
