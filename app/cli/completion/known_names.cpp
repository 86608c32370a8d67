#include "cli/completion/known_names.hpp"

#include <algorithm>

#include "cli/schema.hpp"
#include "gateway/http/tokens.hpp"

namespace tenon::cli {
namespace {

const RequestOptions& stored_lists() {
  static const RequestOptions options{.attended = false, .freshness = Freshness::stored};
  return options;
}

/// By id, or by bare name if no id starts that way.
template <class Item>
Suggestions ids_of(const std::vector<Item>& items, const std::string& typed) {
  const auto named = [&](const auto& name_of) {
    Suggestions found;
    for (const Item& item : items) {
      std::string name = name_of(item);
      if (name.starts_with(typed))
        found.words.push_back({std::move(name), json::View(item.definition)["description"].text()});
    }
    return found;
  };
  Suggestions found = named([](const Item& item) { return item.id(); });
  if (!found.words.empty()) return found;
  return named([&](const Item& item) { return typed.starts_with("mcp:") ? "mcp:" + item.id() : item.name; });
}

/// Host::find_tool would start a server to be sure. Null unless `name` fits exactly one.
template <class Item>
const Item* item_called(const std::vector<Item>& items, const std::string& name) {
  for (const Item& item : items) {
    if (item.id() == name || "mcp:" + item.id() == name || item.wire_name == name) return &item;
  }
  return std::ranges::count(items, name, &Item::name) == 1 ? &*std::ranges::find(items, name, &Item::name) : nullptr;
}

/// The `k` of `k=v`, `k:=JSON` or `k@=FILE`.
std::string argument_name_in(const std::string& word) {
  std::string name = word.substr(0, word.find('='));
  if (name.ends_with(':') || name.ends_with('@')) name.pop_back();
  return name;
}

void offer_argument(Suggestions& found, const std::string& name, std::string description,
                    const std::vector<std::string>& operands) {
  const auto gives_it = [&](const std::string& word) { return argument_name_in(word) == name; };
  const bool can_be_written = !name.empty() && argument_name_in(name) == name;
  if (can_be_written && std::none_of(operands.begin() + 1, operands.end(), gives_it))
    found.words.push_back({name + '=', std::move(description)});
}

Suggestions argument_values(const InputSchema& schema, const std::string& typed) {
  const std::string start = typed.substr(0, typed.find('=') + 1);
  Suggestions found;
  for (const Alternative& alternative : schema.alternatives(argument_name_in(typed))) {
    if (const json::View constant = alternative.constant; constant.exists()) {
      const bool is_bare = constant.is_string() && !start.ends_with(":=");
      found.words.push_back({start + (is_bare ? constant.text() : std::string(constant.raw()))});
    } else if (alternative.type == "boolean") {
      found.words.insert(found.words.end(), {{start + "true"}, {start + "false"}});
    }
  }
  return found;
}

Suggestions tool_arguments(Host& host, const std::vector<std::string>& operands, const std::string& typed) {
  const std::vector<Tool> tools = host.tools(stored_lists()).tools;
  const Tool* tool = item_called(tools, operands.front());
  if (!tool) return {};
  const InputSchema schema(tool->input_schema());
  if (typed.find('=') != std::string::npos) return argument_values(schema, typed);
  Suggestions found{Suggestions::Kind::stems};
  for (const Parameter& parameter : schema.parameters()) {
    offer_argument(found, parameter.name,
                   parameter.schemas.empty() ? "" : parameter.schemas.front()["description"].text(), operands);
  }
  return found;
}

Suggestions prompt_arguments(Host& host, const std::vector<std::string>& operands) {
  const std::vector<Prompt> prompts = host.prompts({}, stored_lists()).prompts;
  const Prompt* prompt = item_called(prompts, operands.front());
  if (!prompt) return {};
  Suggestions found{Suggestions::Kind::stems};
  json::View(prompt->definition)["arguments"].each_item([&](json::View argument) {
    offer_argument(found, argument["name"].text(), argument["description"].text(), operands);
  });
  return found;
}

Suggestions plain_names(Host& host, Values::Of wanted, const std::vector<std::string>& operands) {
  Suggestions found;
  if (wanted == Values::Of::servers) {
    for (const ServerActivity& server : host.activity()) found.words.push_back({server.name, server.description});
  } else if (wanted == Values::Of::plugins) {
    for (const PluginEntry& plugin : host.plugins()) found.words.push_back({plugin.name, plugin.description});
  } else if (wanted == Values::Of::secrets) {
    for (const std::string& name : host.secret_names()) found.words.push_back({name});
  } else if (wanted == Values::Of::tokens) {
    for (const gateway::Token& token : gateway::TokenStore(host).all()) found.words.push_back({token.holder.name});
  } else if (wanted == Values::Of::resources) {
    for (const Resource& resource : host.resources(operands.front(), stored_lists()).resources)
      found.words.push_back({resource.uri, json::View(resource.definition)["name"].text()});
  }
  return found;
}

}  // namespace

Suggestions known_names(const Context& context, Values::Of wanted, const std::string& typed) {
  if (wanted == Values::Of::nothing) return {};
  const bool is_argument = wanted == Values::Of::tool_arguments || wanted == Values::Of::prompt_arguments;
  if (is_argument && typed.substr(0, typed.find('=') + 1).ends_with("@="))
    return {.kind = Suggestions::Kind::files, .path_follows_equals = true};

  HostOptions options = context.unattended_options();
  options.record = false;
  options.handlers = {};
  Host host(std::move(options));
  const std::vector<std::string>& operands = context.invocation.operands;
  switch (wanted) {
    case Values::Of::tools: return ids_of(host.tools(stored_lists()).tools, typed);
    case Values::Of::prompts: return ids_of(host.prompts({}, stored_lists()).prompts, typed);
    case Values::Of::tool_arguments: return tool_arguments(host, operands, typed);
    case Values::Of::prompt_arguments: return prompt_arguments(host, operands);
    default: return plain_names(host, wanted, operands);
  }
}

}  // namespace tenon::cli
