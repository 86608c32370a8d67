// tools, search and call.
#include <tenon/providers.hpp>

#include "cli/commands/all.hpp"
#include "cli/commands/common.hpp"
#include "cli/console.hpp"
#include "cli/failure.hpp"
#include "cli/layout.hpp"
#include "cli/signature.hpp"

namespace tenon::cli {
namespace {

json::Array tools_json(const std::vector<Tool>& listed) {
  json::Array tools;
  for (const Tool& tool : listed) {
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
  return tools;
}

Provider provider_named(const std::string& name) {
  if (name == "openai") return Provider::openai;
  if (name == "anthropic") return Provider::anthropic;
  if (name == "gemini") return Provider::gemini;
  throw Error(Status::invalid, "--format must be openai, anthropic or gemini");
}

Exit print_for_provider(const Context& context, const Catalog& catalog, Provider provider) {
  const bool has_served = std::ranges::any_of(catalog.tools, [](const Tool& tool) { return !tool.is_built_in(); });
  if (!has_served && !catalog.errors.empty()) throw Error(catalog.errors.front());
  const ToolDefinitions definitions = tool_definitions(catalog.tools, provider);
  console::print(definitions.json + '\n');
  for (const std::string& warning : definitions.warnings) Context::warn(warning);
  for (const Error& error : catalog.errors) context.tell_failure(error);
  return Exit::done;
}

Exit run_tools(Context& context) {
  std::optional<Provider> provider;
  if (context.invocation.has("--format")) provider = provider_named(context.invocation.text("--format"));
  context.request.for_model = provider.has_value();
  Host& host = context.host();
  const Catalog catalog = context.invocation.operands.empty()
                              ? host.tools(context.request)
                              : Catalog{host.tools_of(context.operand(0), context.request)};
  if (provider) return print_for_provider(context, catalog, *provider);
  return print_listing(context,
                       {.noun = "tools",
                        .json = json::Object().add("tools", tools_json(catalog.tools)),
                        .text = tool_listing(catalog.tools, context.invocation.has("--full"))},
                       catalog.errors);
}

Exit run_search(Context& context) {
  const Invocation& invocation = context.invocation;
  context.request.freshness = invocation.has("--refresh") ? Freshness::live : Freshness::stale;
  const size_t limit = invocation.count("--limit", 10);
  const SearchResult found = context.host().search(joined(invocation.operands, " "), limit, context.request);
  return print_listing(context,
                       {.noun = "matching tools",
                        .json = json::Object().add("tools", tools_json(found.tools)),
                        .text = tool_listing(found.tools, invocation.has("--full"))},
                       found.errors);
}

Exit run_call(Context& context) {
  const ResultForm form = chosen_form(context);
  const Arguments arguments = given_arguments(context, 1);
  context.request.for_model = context.invocation.has("--for-model");
  const Tool tool = context.host().find_tool(context.operand(0), context.request);
  const std::string typed = arguments.typed_by(tool.input_schema());
  std::optional<SaveFolder> folder = chosen_folder(context);
  const CallResult result = context.host().call(tool.id(), typed, context.request);

  const Exit status = print_result(context, render_result(result.view(), form, folder ? &*folder : nullptr));
  if (status != Exit::done || !result.is_error()) return status;
  if (form == ResultForm::readable)
    console::tell(labelled("error:", console::Style::red, tool.id() + " reported an error"));
  return Exit::reported;
}

}  // namespace

Command tools_command() {
  return {.name = "tools",
          .summary = "List the tools of all servers, or of one",
          .operands = {"[SOURCE]", 0, 1},
          .operand_values = {{Values::Of::servers}},
          .flags = {{"--full", "", "Show whole descriptions, of parameters too"},
                    {"--format", "PROVIDER", "Print sanitised definitions for openai, anthropic or gemini", "",
                     one_of("openai anthropic gemini")}},
          .examples = {"tenon tools", "tenon tools files --full", "tenon tools --format anthropic"},
          .run = run_tools};
}

Command search_command() {
  return {.name = "search",
          .summary = "Find tools by what they do",
          .operands = {"WORDS...", 1, Operands::any},
          .flags = {{"--limit", "N", "Show the best N (default 10)"},
                    {"--full", "", "Show whole descriptions, of parameters too"},
                    {"--refresh", "", "Ask the servers, instead of using their cached lists"}},
          .examples = {"tenon search take a screenshot", "tenon search 'create issue' --limit 3 --json"},
          .run = run_search};
}

Command call_command() {
  return {.name = "call",
          .summary = "Call a tool",
          .operands = {"TOOL [k=v k:=JSON k@=FILE]...", 1, Operands::any},
          .operand_values = {{Values::Of::tools}, {Values::Of::tool_arguments}},
          .flags = {args_flag,
                    raw_flag,
                    {"--for-model", "", "Print the result as a model would get it: cleaned, capped and wrapped"},
                    save_flag,
                    max_input_flag},
          .examples = {"tenon call files:read_text_file path=notes.txt head=5     # typed by the tool's schema",
                       R"(tenon call files:read_multiple_files paths:='["a", "b"]'  # JSON, sent as it is)",
                       "tenon call files:write_file path=copy.txt content@=a.txt  # a file's text",
                       R"(echo '{"path": "notes.txt"}' | tenon call read_text_file -)",
                       "tenon call files:read_media_file path=logo.png --save ./out"},
          .run = run_call};
}

}  // namespace tenon::cli
