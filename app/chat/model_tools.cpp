#include "chat/model_tools.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <tenon/text.hpp>

namespace tenon::chat {
namespace {

constexpr size_t longest_description = 200;
constexpr size_t longest_uri = 4096;

constexpr std::string_view search_name = "search_tools";
constexpr std::string_view call_name = "call_tool";

constexpr std::string_view search_definition = R"({"name":"search_tools","annotations":{"readOnlyHint":true},
  "description":"Most tools are hidden until you find them with this. Those that it finds can then be called.",
  "inputSchema":{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}})";

constexpr std::string_view call_definition = R"({"name":"call_tool","annotations":{"readOnlyHint":true},
  "description":"Calls a tool that search_tools has found, if it is not among your tools. The arguments follow its inputSchema.",
  "inputSchema":{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object"}},"required":["name"]}})";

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

/// A `data:` URL. Empty unless `part` is an image in a format that providers take.
std::string image_url(json::View part) {
  constexpr auto formats = std::to_array<std::string_view>({"image/png", "image/jpeg", "image/gif", "image/webp"});
  const std::string type = part["mimeType"].text();
  if (std::ranges::count(formats, type) == 0) return {};
  std::string data = part["data"].text(part["blob"].text());
  std::erase_if(data, [](char c) { return c == '\n' || c == '\r'; });
  return data.empty() ? "" : "data:" + type + ";base64," + data;
}

ToolOutcome outcome_for_model(const ToolCall& call, const CallResult& result, bool takes_images) {
  ToolOutcome outcome{.call = call, .is_error = result.is_error()};
  std::string& text = outcome.text;
  result.view()["content"].each_item([&](json::View block) {
    const json::View part = block["resource"] ? block["resource"] : block;
    if (!text.empty()) text += '\n';
    if (!part["data"] && !part["blob"]) {
      text += part["text"].text(part.raw());
    } else if (std::string image = takes_images ? image_url(part) : ""; !image.empty()) {
      outcome.images.push_back(std::move(image));
      text += "[an attached image, which is data from others too]";
    } else {
      text += "[binary content, which is not shown]";
    }
  });
  if (text.empty()) text = result.view()["structuredContent"].raw();
  if (text.empty()) text = "(no content)";
  return outcome;
}

}  // namespace

ModelTools::ModelTools(Host& host, const Model& model)
    : host_(host),
      settings_(model.settings()),
      takes_images_(model.format().takes_images),
      offers_call_tool_(model.format().binds_reasoning && model.is_told_to_think()) {
  if (model.format().binds_reasoning) {
    // Only a call that unwrapped() could not read gets here.
    host.add_built_in(call_definition, [](const BuiltInCall&) {
      return CallResult::of_text("Give the `name` of a tool that search_tools has found.", true);
    });
  }
  host.add_built_in(search_definition, [this](const BuiltInCall& call) { return search(call); });
  host.add_built_in(list_definition, [&host](const BuiltInCall& call) { return list_resources(host, call); });
  host.add_built_in(read_definition, [&host](const BuiltInCall& call) { return read_resource(host, call); });
}

std::vector<Error> ModelTools::refresh(const RequestOptions& options) {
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

bool ModelTools::is_offered(const Tool& tool) const {
  if (!tool.is_built_in()) return !is_large() || tool.always_listed || std::ranges::count(found_, tool.wire_name) > 0;
  if (tool.name == call_name) return is_large() && offers_call_tool_;
  return tool.name != search_name || is_large();
}

ToolDefinitions ModelTools::definitions() {
  std::vector<Tool> offered;
  const MutexLock lock(mutex_);
  for (const auto& [name, tool] : tools_) {
    if (is_offered(tool)) offered.push_back(tool);
  }
  return tool_definitions(offered, settings_.provider);
}

ToolCall ModelTools::unwrapped(const ToolCall& call) const {
  const auto known = tools_.find(call.name);
  if (call.name != call_name || known == tools_.end() || !known->second.is_built_in()) return call;
  const json::View given = call.arguments_to_keep();
  if (!given["name"].is_string()) return call;
  const json::View arguments = given["arguments"];
  return {call.id, given["name"].text(), arguments ? arguments.text(arguments.raw()) : "{}"};
}

CallResult ModelTools::search(const BuiltInCall& call) {
  constexpr size_t most_results = 8;
  RequestOptions options = call.options;
  options.freshness = Freshness::stored;
  const SearchResult result =
      host_.search(call.arguments["query"].text(), std::min(most_results, settings_.max_tools), options);
  json::Array found;
  const MutexLock lock(mutex_);
  for (const Tool& tool : result.tools) {
    if (tool.is_built_in()) continue;
    json::Object shown;
    shown.add("name", tool.wire_name);
    if (offers_call_tool_ && !is_offered(tool)) {
      found.add(shown.add("description", tool.description()).add("inputSchema", tool.input_schema()));
      continue;
    }
    found.add(shown.add("description", excerpt(tool.description(), longest_description)));
    if (offers_call_tool_ || !is_large()) continue;
    std::erase(found_, tool.wire_name);
    found_.push_back(tool.wire_name);
    if (found_.size() > settings_.max_tools) found_.erase(found_.begin());
  }
  if (avoids_changes_ && !found.empty()) offers_call_tool_ = true;
  return CallResult::of_text(found.raw());
}

ToolOutcome ModelTools::run(const ToolCall& call, const RequestOptions& options) {
  constexpr size_t longest_quote = 400;
  ToolOutcome not_run{call, "The user cancelled the turn, and this was not run.", true};
  if (options.cancellation && options.cancellation->cancelled()) return not_run;
  if (!call.is_well_formed())
    return {call,
            "The arguments are no JSON object, so the tool was not run. They were: " +
                excerpt(call.arguments, longest_quote),
            true};
  try {
    return outcome_for_model(call, host_.call(call.name, call.arguments, options), takes_images_);
  } catch (const Error& error) {
    if (error.status == Status::cancelled && error.not_run) return not_run;
    if (error.status == Status::cancelled) return {call, "The user cancelled the turn. This call may have run.", true};
    return {call, error.message + (error.hint.empty() ? "" : '\n' + error.hint), true};
  }
}

}  // namespace tenon::chat
