// prompts, prompt and complete.
#include <fmt/core.h>

#include <algorithm>
#include <tenon/text.hpp>

#include "cli/commands/all.hpp"
#include "cli/commands/common.hpp"
#include "cli/console.hpp"
#include "cli/layout.hpp"
#include "cli/signature.hpp"

namespace tenon::cli {
namespace {

Exit run_prompts(Context& context) {
  const PromptCatalog catalog = context.host().prompts(chosen_source(context), context.request);
  json::Array prompts;
  for (const Prompt& prompt : catalog.prompts) {
    prompts.add(json::Object()
                    .add("id", prompt.id())
                    .add("source", prompt.source.text())
                    .add_members(json::View(prompt.definition), {"id", "source"}));
  }
  return print_listing(context,
                       {.noun = "prompts",
                        .json = json::Object().add("prompts", prompts),
                        .text = prompt_listing(catalog.prompts, context.invocation.has("--full"))},
                       catalog.errors);
}

/// Servers ignore an argument that they don't know, so a typo would go unnoticed.
void require_declared(const Prompt& prompt, const std::string& name) {
  std::vector<std::string> declared;
  json::View(prompt.definition)["arguments"].each_item([&](json::View one) { declared.push_back(one["name"].text()); });
  if (std::ranges::count(declared, name) > 0) return;
  const std::string near = nearest(name, declared);
  throw Error(Status::invalid, fmt::format("{} has no argument `{}`", prompt.id(), name),
              near.empty() ? "it is " + signature(prompt) : fmt::format("did you mean `{}`?", near));
}

void require_all_needed(const Prompt& prompt, const Pairs& given) {
  std::vector<std::string> missing;
  json::View(prompt.definition)["arguments"].each_item([&](json::View argument) {
    const std::string name = argument["name"].text();
    if (argument["required"].flag() && std::ranges::count(given, name, &Pairs::value_type::first) == 0) {
      missing.push_back(name);
    }
  });
  if (missing.empty()) return;
  throw Error(Status::invalid, fmt::format("{} needs `{}`", prompt.id(), joined(missing, "`, `")),
              fmt::format("add {}=VALUE", joined(missing, "=VALUE ")));
}

Exit run_prompt(Context& context) {
  const ResultForm form = chosen_form(context);
  const Pairs arguments = given_arguments(context, 1).as_texts();
  const Prompt prompt = context.host().find_prompt(context.operand(0), context.request);
  for (const auto& [name, value] : arguments) require_declared(prompt, name);
  require_all_needed(prompt, arguments);
  std::optional<SaveFolder> folder = chosen_folder(context);
  const std::string result = context.host().get_prompt(prompt, arguments, context.request);
  return print_result(context, render_prompt(json::View(result), form, folder ? &*folder : nullptr));
}

Exit run_complete(Context& context) {
  const std::string source = chosen_source(context);
  CompletionQuery query{.name = context.operand(1),
                        .argument = context.operand(2),
                        .typed = context.invocation.operands.size() > 3 ? context.operand(3) : "",
                        .settled = given_arguments(context, 4).as_texts()};
  if (query.name.find('{') != std::string::npos) {
    query.of = CompletionQuery::Of::resource_template;
  } else {
    require_declared(context.host().find_prompt(source + ':' + query.name, context.request), query.argument);
  }
  const Completion completion = context.host().complete(source, query, context.request);
  if (context.wants_json()) {
    Context::print_json(json::Object().add("values", completion.values).add("has_more", completion.has_more));
    return Exit::done;
  }
  std::string lines;
  for (const std::string& value : completion.values) lines += one_line(value) + '\n';
  console::print(lines);
  if (completion.has_more) console::tell("There are more. Type more of the value to see them.\n");
  return Exit::done;
}

}  // namespace

Command prompts_command() {
  return {.name = "prompts",
          .summary = "List the prompts of all servers, or of one",
          .operands = {"[SOURCE]", 0, 1},
          .operand_values = {{Values::Of::servers}},
          .flags = {{"--full", "", "Show whole descriptions, of arguments too"}},
          .examples = {"tenon prompts", "tenon prompts demo --full"},
          .run = run_prompts};
}

Command prompt_command() {
  return {.name = "prompt",
          .summary = "Print a prompt's messages",
          .operands = {"NAME [k=v k@=FILE]...", 1, Operands::any},
          .operand_values = {{Values::Of::prompts}, {Values::Of::prompt_arguments}},
          .flags = {args_flag, raw_flag, save_flag, max_input_flag},
          .examples = {"tenon prompt demo:args-prompt city=Lisbon", "tenon prompt review code@=main.cpp --json"},
          .run = run_prompt};
}

Command complete_command() {
  return {.name = "complete",
          .summary = "Suggest values for an argument of a prompt or a resource template",
          .operands = {"SOURCE NAME ARGUMENT [TYPED [k=v]...]", 3, Operands::any},
          .operand_values = {{Values::Of::servers}, {Values::Of::nothing}},
          .examples = {"tenon complete demo completable-prompt department S",
                       "tenon complete demo completable-prompt name '' department=Sales  # given another argument",
                       "tenon complete demo 'demo://resource/dynamic/text/{resourceId}' resourceId 1"},
          .run = run_complete};
}

}  // namespace tenon::cli
