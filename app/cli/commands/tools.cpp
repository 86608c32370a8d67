// tools and call.
#include <algorithm>

#include "cli/arguments.hpp"
#include "cli/commands/all.hpp"
#include "cli/console.hpp"
#include "cli/context.hpp"
#include "cli/failure.hpp"
#include "cli/result.hpp"
#include "cli/signature.hpp"

namespace tenon::cli {
namespace {

json::Object catalog_json(const Catalog& catalog) {
  json::Array tools;
  for (const Tool& tool : catalog.tools) {
    tools.add(json::Object()
                  .add("id", tool.id())
                  .add("source", tool.source.text())
                  .add("name", tool.name)
                  .add("wire_name", tool.wire_name)
                  .add("read_only", tool.read_only)
                  .add("destructive", tool.destructive)
                  .add_members(json::View(tool.definition),
                               {"id", "source", "name", "wire_name", "read_only", "destructive"}));
  }
  json::Array errors;
  for (const Error& error : catalog.errors) errors.add(failure_json(error));
  return json::Object().add("tools", tools).add("errors", errors);
}

/// A server that works may have no tools.
bool every_server_failed(Host& host, const Catalog& catalog) {
  if (!catalog.tools.empty() || catalog.errors.empty()) return false;
  return std::ranges::all_of(host.roster().servers, [&](const ServerEntry& server) {
    return !server.enabled || std::ranges::count(catalog.errors, server.name, &Error::server) > 0;
  });
}

Exit run_tools(Context& context) {
  Host& host = context.host();
  const Catalog catalog = context.invocation.operands.empty()
                              ? host.tools(context.request)
                              : Catalog{host.tools_of(context.operand(0), context.request)};
  Context::stop_if_interrupted();
  if (context.wants_json()) {
    Context::print_json(catalog_json(catalog));
  } else {
    console::print(tool_listing(catalog.tools, context.invocation.has("--full")));
    for (const Error& error : catalog.errors) context.tell_failure(error);
    if (catalog.tools.empty() && catalog.errors.empty()) console::tell("No tools. `tenon list` shows the servers.\n");
  }
  return every_server_failed(host, catalog) ? exit_status(catalog.errors.front()) : Exit::done;
}

ResultForm chosen_form(const Context& context) {
  if (!context.invocation.has("--raw")) return context.wants_json() ? ResultForm::json : ResultForm::readable;
  if (context.wants_json()) throw Error(Status::invalid, "--raw and --json don't go together", "leave one out");
  return ResultForm::raw;
}

Exit run_call(Context& context) {
  const Invocation& invocation = context.invocation;
  const ResultForm form = chosen_form(context);
  const size_t max_input = invocation.count("--max-input", 64) << 20;
  const Arguments arguments(std::span(invocation.operands).subspan(1),
                            invocation.has("--args") ? std::optional(invocation.text("--args")) : std::nullopt,
                            [&](const std::string& path) { return console::read_all(path, max_input); });

  const Tool tool = context.host().find_tool(context.operand(0), context.request);
  const std::string typed = arguments.typed_by(tool.input_schema());
  std::optional<SaveFolder> folder;
  if (invocation.has("--save")) folder.emplace(invocation.text("--save"));
  const CallResult result = context.host().call(tool.id(), typed, context.request);

  const RenderedResult rendered = render_result(result.view(), form, folder ? &*folder : nullptr);
  console::print(rendered.output);
  console::tell(rendered.notes);
  if (rendered.unsaved) {
    context.tell_failure(*rendered.unsaved);
    return exit_status(*rendered.unsaved);
  }
  if (!result.is_error()) return Exit::done;
  if (form == ResultForm::readable)
    console::tell(labelled("error:", console::Style::red, tool.id() + " reported an error"));
  return Exit::reported;
}

}  // namespace

Command tools_command() {
  return {.name = "tools",
          .summary = "List the tools of all servers, or of one",
          .operands = {"[SOURCE]", 0, 1},
          .flags = {{"--full", "", "Show whole descriptions, of parameters too"}},
          .examples = {"tenon tools", "tenon tools files --full"},
          .run = run_tools};
}

Command call_command() {
  return {.name = "call",
          .summary = "Call a tool",
          .operands = {"TOOL [k=v k:=JSON k@=FILE]...", 1, Operands::any},
          .flags = {{"--args", "JSON", "The arguments as one object; - reads it from stdin"},
                    {"--raw", "", "Print the text exactly, terminal escapes included"},
                    {"--save", "DIR", "Write images, audio and other binary content to new files here"},
                    {"--max-input", "MIB", "The most to read from a file or stdin (default 64)"}},
          .examples = {"tenon call files:read_text_file path=notes.txt head=5     # typed by the tool's schema",
                       R"(tenon call files:read_multiple_files paths:='["a", "b"]'  # JSON, sent as it is)",
                       "tenon call files:write_file path=copy.txt content@=a.txt  # a file's text",
                       R"(echo '{"path": "notes.txt"}' | tenon call read_text_file -)",
                       "tenon call files:read_media_file path=logo.png --save ./out"},
          .run = run_call};
}

}  // namespace tenon::cli
