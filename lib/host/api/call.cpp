// The one call path.
#include <fmt/core.h>

#include "base/strings.hpp"
#include "catalog/quoted_arguments.hpp"
#include "guard/rules.hpp"
#include "host/api/state.hpp"
#include "host/calls/call_record.hpp"
#include "host/calls/caller.hpp"
#include "naming/wire_names.hpp"

namespace tenon {
namespace {

void check_arguments(std::string_view arguments, const Limits& limits) {
  try {
    if (arguments.size() > limits.max_message_bytes) {
      throw Error(Status::too_large,
                  fmt::format("they are longer than {} bytes (limits.max_message_bytes)", limits.max_message_bytes));
    }
    json::check(arguments, limits.max_json_depth);
    if (!json::View(arguments).is_object()) throw Error(Status::invalid, "they must be a JSON object");
  } catch (Error& error) {
    error.message.insert(0, "the arguments cannot be sent: ");
    throw std::move(error).at(Stage::config).before_it_ran();
  }
}

Error denial(const Tool& tool, std::string_view why, std::string hint) {
  Error error(Status::denied, fmt::format("the call to {} is denied: {}", excerpt(tool.id(), 128), why),
              std::move(hint));
  error.server = tool.source.text();
  return std::move(error).at(Stage::call).before_it_ran();
}

void require_offered(const Tool& tool, catalog::Availability availability) {
  if (availability == catalog::Availability::filtered)
    throw denial(tool, "the tool is filtered out", "See the server's `tools.allow` and `tools.deny`.");
  if (availability == catalog::Availability::switched_off)
    throw denial(tool, "the tool is switched off", "Switch it on in the panel.");
  if (availability == catalog::Availability::held)
    throw denial(tool, "the tool is new or has changed, and is held", "Run `tenon review` to see and accept it.");
}

void require_usable(const Tool& tool, const OutputFilter& output, const config::Approvals& approvals) {
  if (!output.may_use(tool)) throw denial(tool, "only its server's app may call it", {});
  const size_t longest = output.max_name_length();
  if (tool.wire_name.size() > longest && guard::any_matches(approvals.deny, naming::wire_name_within(tool, longest)))
    throw denial(tool, "`approvals.deny` forbids it", {});
}

/// Returns the grounds for letting it run.
std::string_view approve(const Context& context, const Tool& tool, json::View arguments,
                         const RequestContext& request_context) {
  const guard::ApprovalDecision decision =
      guard::decide_approval(tool, context.config.approvals, context.options.actions_when_unset);
  if (decision.policy == ActionPolicy::allow) return tool.read_only ? "read-only" : "allowed";
  if (decision.policy == ActionPolicy::deny) throw denial(tool, fmt::format("`{}` forbids it", decision.reason), {});

  const RequestOptions& options = request_context.options();
  const auto& ask = options.approve ? options.approve : context.options.handlers.approve;
  if (!options.approve && (!ask || !request_context.call().is_attended())) {
    throw denial(tool, "it needs approval, and there is nobody to ask",
                 options.for_model ? "Tell the user, who alone may approve it or list it under `approvals.allow`."
                                   : "Run it where a person can answer, or list it under `approvals.allow`.");
  }
  const bool approved = ask({tool, arguments, options.caller, request_context.call()});
  request_context.call().check();
  if (!approved) throw denial(tool, "the answer was no", {});
  return "approved";
}

CallResult run_on_server(const Callee& callee, json::View arguments, json::View more_params,
                         const RequestContext& request_context) {
  Server& server = *callee.server;
  const Tool& tool = *callee.tool;
  json::Object params;
  params.add("name", tool.name).add("arguments", arguments).add_members(more_params);
  return {server.use(request_context, [&](ServerConnection& connection) {
    // The connection may be a new one by now. What was approved must be what it offers.
    const auto offered = server.known_tools_on(connection, request_context.call());
    const Tool* live = offered->by_name(tool.name);
    if (live) require_offered(*live, offered->availability_of(*live));
    if (callee.is_listed && (!live || (tool.read_only && !live->read_only)))
      throw denial(tool, "the tool changed just before it was sent", "Try again.");

    std::string result = Caller(request_context, server.entry(), connection).send("tools/call", params.view());
    connection.instance().note_success();
    return result;
  })};
}

CallResult run_built_in(const BuiltIns::Entry& built_in, json::View arguments, const RequestContext& request_context) {
  try {
    CallResult result =
        built_in.run({arguments, request_context.options().caller, request_context.call(), request_context.options()});
    json::check(result.raw);
    return result;
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    return CallResult::of_text(error.what(), /*is_error=*/true);
  }
}

}  // namespace

CallResult Host::call(std::string_view name, std::string_view arguments, const RequestOptions& options) {
  return state_->call(name, arguments, {}, options,
                      [&](const RequestContext& request_context) { return state_->resolve(name, request_context); });
}

CallResult Host::State::call(std::string_view name, std::string_view arguments, json::View more_params,
                             const RequestOptions& options, const std::function<Callee(const RequestContext&)>& find) {
  check_arguments(arguments, context.config.limits);
  json::View given(arguments);
  std::optional<std::string> unquoted;
  const RequestContext request_context(options);
  const OutputFilter output = output_filter(options);
  CallRecord record(context, name, given, options.caller);
  try {
    const Callee callee = find(request_context);
    record.concerns(*callee.tool, callee.server);
    require_offered(*callee.tool, callee.availability);
    require_usable(*callee.tool, output, context.config.approvals);
    if (options.admit) options.admit(*callee.tool);
    if (options.for_model) unquoted = catalog::unquoted_arguments(given, callee.tool->input_schema());
    if (unquoted) {
      check_arguments(*unquoted, context.config.limits);
      given = json::View(*unquoted);
      record.has_arguments(given);
    }
    record.before_sending(approve(context, *callee.tool, given, request_context));
    CallResult result = callee.server ? run_on_server(callee, given, more_params, request_context)
                                      : run_built_in(*callee.built_in, given, request_context);
    record.succeeded(result);
    if (!callee.server) return result;
    return {output.tool_result(*callee.server, *callee.tool, std::move(result.raw))};
  } catch (Error& error) {
    record.failed(error);
    throw output.failure(std::move(error), name);
  }
}

Tool Host::find_tool(std::string_view name, const RequestOptions& options) {
  CallRecord record(state_->context, name, json::View("{}"), options.caller);
  try {
    const Callee callee = state_->resolve(name, RequestContext(options));
    record.concerns(*callee.tool, callee.server);
    require_offered(*callee.tool, callee.availability);
    const OutputFilter output = state_->output_filter(options);
    require_usable(*callee.tool, output, state_->context.config.approvals);
    return output.tool(*callee.tool);
  } catch (Error& error) {
    record.failed(error);  // a caller that looks a tool up first never gets as far as the call
    throw state_->output_filter(options).failure(std::move(error), name);
  }
}

}  // namespace tenon
