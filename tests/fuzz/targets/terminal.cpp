// What a person types, and what the terminal is given to show. No command is run.
#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "cli/completion/shell.hpp"
#include "cli/form.hpp"
#include "cli/result.hpp"
#include "target.hpp"

namespace tenon::fuzz {
namespace {

/// One word a line.
void check_command_line(std::string_view input) {
  if (has(input, {"\0", 1})) return;  // no argument can hold one
  const std::vector<std::string> words = lines_of(input);
  const auto invocation = unless_refused([&] { return cli::parse_command_line(words); });
  if (!invocation) return;
  for (const std::string& operand : invocation->operands) require(std::ranges::count(words, operand) > 0);
  const auto timeout = unless_refused([&] { return invocation->amount("--timeout").value_or(1); });
  require(timeout.value_or(1) > 0);
}

/// A tool's input schema, and one argument a line. A file holds its own name.
void check_arguments(std::string_view input) {
  const std::string schema = take_line(input);
  if (!json::is_valid(schema)) return;
  const auto object = unless_refused([&] {
    const cli::Arguments arguments(lines_of(input), std::nullopt, [](const std::string& path) { return path; });
    return arguments.typed_by(json::View(schema));
  });
  if (!object) return;
  require(json::is_valid(*object, json::default_max_depth + 1));
  require(json::View(*object).members().size() == lines_of(input).size());
}

/// A server's form, and what is typed into each of its fields.
void check_form(std::string_view input) {
  const std::string schema = take_line(input);
  if (!json::is_valid(schema)) return;
  const auto fields = unless_refused([&] { return cli::form_fields(json::View(schema)); });
  if (!fields) return;
  for (const cli::Field& field : *fields) {
    require(!field.expectation().empty());
    for (const std::string& value : {field.default_value(), field.read(take_line(input))}) {
      require(value.empty() || json::is_valid(value));
      field.show(json::View(value));
    }
  }
}

/// What completion quotes, it reads back as one word.
void check_shell_line(std::string_view input) {
  if (has(input, {"\0", 1}) || has(input, "\n")) return;
  for (const cli::Shell shell : {cli::Shell::bash, cli::Shell::fish}) {
    const cli::TypedLine line(shell, input);
    const std::string quoted = cli::quoted_for_bash(line.current, line.open_quote);
    const std::string opening(line.open_quote == '\0' ? 0 : 1, line.open_quote);
    if (!quoted.empty()) require(cli::TypedLine(cli::Shell::bash, opening + quoted).current == line.current);
  }
}

void check_rendering(std::string_view input) {
  if (!json::is_valid(input)) return;
  for (const auto render : {cli::render_result, cli::render_resource, cli::render_prompt})
    require(is_safe_to_show(render(json::View(input), cli::ResultForm::readable, nullptr).output));
}

const Target command_line_target("command-line", check_command_line);
const Target arguments_target("arguments", check_arguments);
const Target form_target("form", check_form);
const Target shell_line_target("shell-line", check_shell_line);
const Target rendering_target("rendering", check_rendering);

}  // namespace
}  // namespace tenon::fuzz
