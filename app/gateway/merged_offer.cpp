#include "gateway/merged_offer.hpp"

#include "gateway/addresses.hpp"
#include "gateway/faults.hpp"
#include "gateway/links.hpp"
#include "gateway/merged_tools.hpp"
#include "gateway/status_tool.hpp"

namespace tenon::gateway {
namespace {

using Items = std::vector<std::string>;

template <class Named>
Items under_wire_names(const std::vector<Named>& all) {
  Items items;
  for (const Named& item : all) items.push_back(under_wire_name(item));
  return items;
}

Items under_public_uris(const std::string& source, const std::vector<Resource>& all, std::string_view key) {
  Items items;
  for (const Resource& item : all)
    items.push_back(Addresses().with_public_uri(source, json::View(item.definition), key));
  return items;
}

Items fetch_tools(Host& host, const std::string& source, const RequestOptions& options) {
  return under_wire_names(host.tools_of(source, options));
}

Items fetch_prompts(Host& host, const std::string& source, const RequestOptions& options) {
  return under_wire_names(host.prompts(source, options).prompts);
}

Items fetch_resources(Host& host, const std::string& source, const RequestOptions& options) {
  return under_public_uris(source, host.resources(source, options).resources, "uri");
}

Items fetch_templates(Host& host, const std::string& source, const RequestOptions& options) {
  const ResourceCatalog found = host.resources(source, options);
  if (!found.errors.empty()) throw Error(found.errors.front());
  return under_public_uris(source, found.templates, "uriTemplate");
}

constexpr Survey::List tool_list{"tools", Change::What::tools, &fetch_tools};
constexpr Survey::List prompt_list{"prompts", Change::What::prompts, &fetch_prompts};
constexpr Survey::List resource_list{"resources", Change::What::resources, &fetch_resources};
constexpr Survey::List template_list{"resourceTemplates", Change::What::resources, &fetch_templates};

Pairs texts_of_members(json::View object) {
  Pairs pairs;
  for (const auto& [name, value] : object.members()) pairs.emplace_back(name, value.text(value.raw()));
  return pairs;
}

std::string get_merged_prompt(const Request& request, const RequestOptions& options) {
  const Prompt prompt =
      request.host->find_prompt(request.required_text("name"), lookup_options(request, Freshness::cached));
  return with_public_links(request, prompt.source.text(),
                           request.host->get_prompt(prompt, texts_of_members(request.params["arguments"]), options));
}

std::string read_merged_resource(const Request& request, const RequestOptions& options) {
  const std::string uri = request.required_text("uri");
  const Addresses::Place place = Addresses().locate(uri);
  try {
    return Addresses().with_public_uris(place.server, request.host->read_resource(place.server, place.uri, options));
  } catch (const Error& error) {
    if (error.status == Status::not_found || mcp::is_unknown_method(error)) throw unknown_resource(uri);
    if (!mcp::code_of(error) || !json::View(error.detail)["data"]["uri"]) throw;
    const json::View object(error.detail);
    const std::string data = Addresses().with_public_uri(place.server, object["data"]);
    throw Error(error).with_detail(json::Object().add_members(object, {"data"}).add("data", json::View(data)).take());
  }
}

std::string complete_merged(const Request& request, const RequestOptions& options) {
  const json::View ref = request.params["ref"];
  const json::View argument = request.params["argument"];
  CompletionQuery query{.argument = argument["name"].text(),
                        .typed = argument["value"].text(),
                        .settled = texts_of_members(request.params["context"]["arguments"])};
  std::string source;
  if (ref["type"].is("ref/prompt")) {
    const Prompt prompt = request.host->find_prompt(ref["name"].text(), lookup_options(request, Freshness::cached));
    source = prompt.source.text();
    query.name = prompt.name;
  } else if (ref["type"].is("ref/resource")) {
    const Addresses::Place place = Addresses().locate(ref["uri"].text());
    source = place.server;
    query.of = CompletionQuery::Of::resource_template;
    query.name = place.uri;
  } else {
    throw Error(Status::invalid, "`ref.type` must be ref/prompt or ref/resource");
  }
  const Completion completion = request.host->complete(source, query, options);
  json::Object found;
  found.add("values", completion.values).add("hasMore", completion.has_more);
  if (completion.total) found.add("total", *completion.total);
  return json::Object().add("completion", found).take();
}

}  // namespace

MergedOffer::MergedOffer(Mode mode, Hosts& hosts, Survey::Announce announce)
    : hosts_(hosts), survey_(hosts, std::move(announce)) {
  if (mode != Mode::all) compact_.emplace(mode, hosts_, survey_);
}

ServerInfo MergedOffer::describe(const Request& request) {
  ServerInfo info{.implementation = own_implementation(),
                  .capabilities =
                      R"({"tools":{"listChanged":true},"prompts":{"listChanged":true},)"
                      R"("resources":{"listChanged":true,"subscribe":true},"completions":{},"logging":{}})"};
  if (request.method == "subscriptions/listen" || compact_) return info;
  for (const ServerActivity& source : request.host->activity()) {
    const std::string instructions = source.enabled ? stored_instructions(request, source.name) : "";
    if (instructions.empty()) continue;
    if (!info.instructions.empty()) info.instructions += "\n\n";
    info.instructions += "# " + source.name + "\n\n" + instructions;
  }
  return info;
}

Offer::Terms MergedOffer::terms_for(const Request& request) {
  return {.leave = translating_for(*request.client), .implementation = own_implementation()};
}

std::string MergedOffer::answer(const Request& request, RequestOptions options) {
  options.for_model = true;
  try {
    return route(request, options);
  } catch (Error& error) {
    // One server's HTTP status says nothing of the gateway.
    if (mcp::code_of(error) != mcp::code::header_mismatch) error.http_status = 0;
    throw;
  }
}

std::string MergedOffer::route(const Request& request, RequestOptions& options) {
  const std::string& method = request.method;
  if (method == "tools/call") {
    const std::string name = request.required_text("name");
    if (compact_ && compact_->has(name)) return compact_->call(request, name, options);
    if (name == status_tool_name) return report_status(request);
    return call_merged_tool(request, name, request.params["arguments"], options);
  }
  if (method == "tools/list") return list(tool_list, request);
  if (method == "prompts/list") return list(prompt_list, request);
  if (method == "resources/list") return list(resource_list, request);
  if (method == "resources/templates/list") return list(template_list, request);
  if (method == "prompts/get") return get_merged_prompt(request, options);
  if (method == "resources/read") return read_merged_resource(request, options);
  if (method == "completion/complete") return complete_merged(request, options);
  throw unknown_method(method);
}

std::string MergedOffer::list(const Survey::List& list, const Request& request) {
  if (!request.params["cursor"].text().empty())
    throw Error(Status::invalid, "the cursor is unknown: lists have one page");
  const bool is_compact = compact_ && &list == &tool_list;
  Survey::Findings findings = is_compact ? compact_->list(request) : survey_.take(list, request);
  if (&list == &tool_list && !is_compact) {
    for (const Tool& tool : request.host->built_in_tools(lookup_options(request, Freshness::stored)))
      findings.items.push_back(under_wire_name(tool));
    if (!findings.errors.empty() || hosts_.failure()) findings.items.push_back(status_tool_definition());
  }
  json::Array items;
  for (const std::string& item : findings.items) items.add(json::View(item));
  return json::Object()
      .add(list.key, items)
      .add_if(!findings.errors.empty(), "_meta",
              json::Object().add("dev.tenon/errors", describe_failures(findings.errors)))
      .take();
}

std::string MergedOffer::report_status(const Request& request) {
  const std::vector<Error> failures = survey_.take(tool_list, request).errors;
  return status_report(request.host->activity(), failures, hosts_.failure()).raw;
}

}  // namespace tenon::gateway
