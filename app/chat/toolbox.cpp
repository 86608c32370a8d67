#include "chat/toolbox.hpp"

#include <set>
#include <tenon/text.hpp>

namespace tenon::chat {
namespace {

constexpr size_t longest_description = 200;
constexpr size_t longest_uri = 4096;

constexpr std::string_view search_name = "search_tools";

constexpr std::string_view search_definition = R"({"name":"search_tools","annotations":{"readOnlyHint":true},
  "description":"Most tools are hidden until you find them with this. Those that it finds can then be called.",
  "inputSchema":{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}})";

constexpr std::string_view list_definition = R"({"name":"list_resources","annotations":{"readOnlyHint":true},
  "description":"Lists the resources and URI templates of all servers, or of one.",
  "inputSchema":{"type":"object","properties":{"server":{"type":"string"},"offset":{"type":"integer"}}}})";

constexpr std::string_view read_definition = R"({"name":"read_resource","annotations":{"readOnlyHint":true},
  "description":"Reads a resource.",
  "inputSchema":{"type":"object","properties":{"server":{"type":"string"},"uri":{"type":"string"}},"required":["server","uri"]}})";

CallResult list_resources(Host& host, const BuiltInCall& call) {
  constexpr size_t page_bytes = 40'000;
  RequestOptions options = call.options;
  options.attended = false;  // or a screen that was refused would come back
  ResourceCatalog all = host.resources(call.arguments["server"].text(), options);
  all.resources.insert(all.resources.end(), all.templates.begin(), all.templates.end());
  auto next = static_cast<size_t>(std::max<int64_t>(0, call.arguments["offset"].integer().value_or(0)));
  json::Array page;
  for (; next < all.resources.size() && page.raw().size() < page_bytes; ++next) {
    const Resource& one = all.resources[next];
    json::Object shown;
    for (const std::string_view key : {"uri", "uriTemplate", "name", "mimeType", "description"}) {
      const json::View value = json::View(one.definition)[key];
      shown.add_if(value.is_string(), key,
                   excerpt(value.text(), key.starts_with("uri") ? longest_uri : longest_description));
    }
    page.add(shown.add("server", one.source.text()));
  }
  json::Array failed;
  for (const Error& error : all.errors) failed.add(error.server);
  json::Object listing;
  listing.add("resources", page).add_if(next < all.resources.size(), "next_offset", next);
  return CallResult::of_text(listing.add_if(!failed.empty(), "unavailable", failed).raw());
}

CallResult read_resource(Host& host, const BuiltInCall& call) {
  const std::string read =
      host.read_resource(call.arguments["server"].text(), call.arguments["uri"].text(), call.options);
  json::Array content;
  json::View(read)["contents"].each_item(
      [&](json::View one) { content.add(json::Object().add("type", "resource").add("resource", one)); });
  return {json::Object().add("content", content).take()};
}

std::string text_for_model(json::View result) {
  std::string text;
  result["content"].each_item([&](json::View block) {
    const json::View part = block["resource"] ? block["resource"] : block;
    if (!text.empty()) text += '\n';
    const bool is_binary = part["data"] || part["blob"];
    text += is_binary ? "[binary content, which is not shown]" : part["text"].text(part.raw());
  });
  if (text.empty()) text = result["structuredContent"].raw();
  return text.empty() ? "(no content)" : text;
}

}  // namespace

Toolbox::Toolbox(Host& host, const ModelSettings& settings) : host_(host), settings_(settings) {
  host.add_built_in(search_definition, [this](const BuiltInCall& call) { return search(call); });
  host.add_built_in(list_definition, [&host](const BuiltInCall& call) { return list_resources(host, call); });
  host.add_built_in(read_definition, [&host](const BuiltInCall& call) { return read_resource(host, call); });
}

std::vector<Error> Toolbox::refresh(const RequestOptions& options) {
  RequestOptions listing = options;
  listing.freshness = Freshness::cached;
  Catalog catalog = host_.tools(listing);
  std::set<std::string> sources;
  tools_.clear();
  served_ = 0;
  for (const Tool& tool : catalog.tools) {
    tools_.emplace(tool.wire_name, tool);
    if (tool.is_built_in()) continue;
    ++served_;
    sources.insert(tool.source.text());
  }
  instructions_.clear();
  listing.freshness = Freshness::stored;
  for (const std::string& source : is_large() ? std::set<std::string>() : sources) {
    const std::string said = host_.info(source, listing).instructions;
    if (!said.empty()) instructions_ += "\n\nThe server " + source + " says of its own tools: " + json::quote(said);
  }
  return std::move(catalog.errors);
}

ToolDefinitions Toolbox::definitions() {
  std::vector<Tool> offered;
  const std::lock_guard lock(mutex_);
  for (const auto& [name, tool] : tools_) {
    const bool is_chosen = tool.is_built_in() || tool.always_listed || std::ranges::count(found_, name) > 0;
    if (is_large() ? is_chosen : name != search_name) offered.push_back(tool);
  }
  return tool_definitions(offered, settings_.provider);
}

CallResult Toolbox::search(const BuiltInCall& call) {
  constexpr size_t most_results = 8;
  RequestOptions options = call.options;
  options.freshness = Freshness::stored;
  const SearchResult result =
      host_.search(call.arguments["query"].text(), std::min(most_results, settings_.max_tools), options);
  json::Array found;
  const std::lock_guard lock(mutex_);
  for (const Tool& tool : result.tools) {
    if (tool.is_built_in()) continue;
    found.add(json::Object()
                  .add("name", tool.wire_name)
                  .add("description", excerpt(tool.description(), longest_description)));
    std::erase(found_, tool.wire_name);
    found_.push_back(tool.wire_name);
    if (found_.size() > settings_.max_tools) found_.erase(found_.begin());
  }
  return CallResult::of_text(found.raw());
}

ToolOutcome Toolbox::run(const ToolCall& call, const RequestOptions& options) {
  constexpr size_t longest_quote = 400;
  ToolOutcome not_run{call, "The user cancelled the turn, and this was not run.", true};
  if (options.cancellation && options.cancellation->cancelled()) return not_run;
  if (!call.is_well_formed())
    return {call,
            "The arguments are no JSON object, so the tool was not run. They were: " +
                excerpt(call.arguments, longest_quote),
            true};
  try {
    const CallResult result = host_.call(call.name, call.arguments, options);
    return {call, text_for_model(result.view()), result.is_error()};
  } catch (const Error& error) {
    if (error.status == Status::cancelled && error.not_run) return not_run;
    if (error.status == Status::cancelled) return {call, "The user cancelled the turn. This call may have run.", true};
    return {call, error.message + (error.hint.empty() ? "" : '\n' + error.hint), true};
  }
}

}  // namespace tenon::chat
