#include "gateway/merged_tools.hpp"

#include "gateway/faults.hpp"
#include "gateway/links.hpp"

namespace tenon::gateway {

RequestOptions lookup_options(const Request& request, Freshness freshness) {
  RequestOptions options = options_for(request.client, request.cancellation);
  options.for_model = true;
  options.freshness = freshness;
  return options;
}

std::string stored_instructions(const Request& request, const std::string& source) {
  try {
    return request.host->info(source, lookup_options(request, Freshness::stored)).instructions;
  } catch (const Error&) {
    return {};  // a listing says what is wrong
  }
}

std::string call_merged_tool(const Request& request, const std::string& name, json::View arguments,
                             RequestOptions& options) {
  if (arguments && !arguments.is_object()) throw Error(Status::invalid, "`arguments` must be an object");
  struct {
    std::function<void(const Tool&)> admit;
    std::string source;
  } seen{std::move(options.admit), {}};
  options.admit = [&seen](const Tool& tool) {
    seen.source = tool.source.text();
    if (seen.admit) seen.admit(tool);
  };
  try {
    CallResult result = request.host->call(name, arguments ? arguments.raw() : "{}", options);
    return seen.source.empty() ? std::move(result.raw) : with_public_links(request, seen.source, std::move(result.raw));
  } catch (const Error& error) {
    if (error.status == Status::remote || error.status == Status::not_found || error.status == Status::cancelled) throw;
    return CallResult::of_text(explained(error), /*is_error=*/true).raw;
  }
}

}  // namespace tenon::gateway
