#include "gateway/rounds.hpp"

#include <tenon/http_syntax.hpp>
#include <tenon/mcp/protocol.hpp>

#include "gateway/approval.hpp"
#include "gateway/mirrored_headers.hpp"

namespace tenon::gateway {
namespace {

constexpr std::string_view approval_key = "tenon-approval";

bool may_need_input(std::string_view method) {
  return method == "tools/call" || method == "prompts/get" || method == "resources/read";
}

/// Such a key of `_meta` describes the client's connection to the gateway, and not the call.
bool is_about_connection(std::string_view key) {
  constexpr std::string_view reserved = "io.modelcontextprotocol/";
  return key == "progressToken" || equal_ignoring_case(key.substr(0, reserved.size()), reserved);
}

/// The Host puts in its own revision and progress token.
json::Object upstream_meta(const Request& request, const Offer::Terms& terms) {
  json::Object meta;
  if (terms.passes_all_meta) {
    meta.add_members(request.meta, {mcp::meta::client_capabilities, mcp::meta::log_level});
    if (terms.is_verbatim()) meta.add(mcp::meta::client_capabilities, request.meta[mcp::meta::client_capabilities]);
  } else {
    request.meta.each_member([&](json::View key, json::View value) {
      const std::string name = key.text();
      meta.add_if(!is_about_connection(name), name, value);
    });
  }
  if (!request.trace.empty() && !request.meta["traceparent"]) {
    for (const auto& [name, value] : request.trace) meta.add_if(!request.meta[name], name, value);
  }
  if (const int level = request.log_level(); level != no_log_level)
    meta.add(mcp::meta::log_level, log_levels.at(static_cast<size_t>(level)));
  return meta;
}

json::Object more_params_for(const Request& request, const Offer::Terms& terms) {
  const json::Object meta = upstream_meta(request, terms);
  json::Object more;
  more.add_if(!meta.empty(), "_meta", meta);
  return more;
}

RequestOptions relaying_options(const Request& request, const Offer::Terms& terms, Peer& peer, json::View more_params) {
  RequestOptions options = options_for(request.client, request.cancellation);
  options.relay->request = &peer;
  options.relay->leave = terms.leave;
  options.relay->more_params = more_params;
  if (request.headers) options.admit = [&request](const Tool& tool) { check_param_headers(request, tool); };
  return options;
}

}  // namespace

std::string Rounds::answer(const Request& request, const Offer::Terms& terms, Peer& peer) {
  if (!request.client->is_stateless() || !may_need_input(request.method))
    return answer_in_one_round(request, terms, peer);

  std::string carried;
  if (const json::View state = request.params["requestState"]) {
    const bool is_the_servers = terms.is_verbatim() && !Seal::looks_sealed(state);
    carried = is_the_servers ? json::Object().add("state", state).take() : seal_.open(request, state);
  }
  if (const json::View ticket = json::View(carried)["parked"])
    return attend(parking_.take(ticket.text()), request, peer);
  if (terms.is_verbatim() || !request.client->can_answer_anything())
    return play_round(request, terms, peer, json::View(carried));

  const auto work = [this, terms, carried](const Request& kept, Peer& parked) {
    return play_round(kept, terms, parked, json::View(carried));
  };
  return attend(parking_.start(request, peer.id(), work), request, peer);
}

std::string Rounds::answer_in_one_round(const Request& request, const Offer::Terms& terms, Peer& peer) {
  json::Object more = more_params_for(request, terms);
  if (terms.is_verbatim())
    more.add("inputResponses", request.params["inputResponses"]).add("requestState", request.params["requestState"]);
  RequestOptions options = relaying_options(request, terms, peer, more.view());
  options.approve = [&](const Approval& approval) {
    const std::string form = approval_form(*request.client, approval);
    const std::string answer = peer.ask(elicitation_method, json::View(form), approval.call);
    return verdict_in(json::View(answer), approval);
  };
  return offer_.answer(request, std::move(options));
}

std::string Rounds::play_round(const Request& request, const Offer::Terms& terms, Peer& peer, json::View carried) {
  const bool was_asked = carried["approval"].is("asked");
  const json::View given = request.params["inputResponses"];
  const json::View verdict = was_asked ? given[approval_key] : json::View();
  const json::View responses = was_asked ? carried["responses"] : given;
  const bool is_approved = carried["approval"].is("given") || is_accepted(verdict);

  if (is_approved) seal_.spend(request.params["requestState"]);

  json::Object more = more_params_for(request, terms);
  more.add("inputResponses", responses).add("requestState", carried["state"]);
  RequestOptions options = relaying_options(request, terms, peer, more.view());
  std::string form;
  options.approve = [&](const Approval& approval) {
    if (is_approved || verdict) return is_approved || verdict_in(verdict, approval);
    form = approval_form(*request.client, approval);
    throw Error(Status::cancelled, "put off until it is approved");  // no denial, so none is audited
  };
  std::string result;
  try {
    result = offer_.answer(request, std::move(options));
  } catch (const Error&) {
    if (form.empty()) throw;
  }

  if (!form.empty()) {
    return input_required(
        request, approval_key, json::Object().add("method", elicitation_method).add("params", json::View(form)).view(),
        json::Object().add("approval", "asked").add("state", carried["state"]).add("responses", responses).view());
  }
  const json::View view(result);
  if (!view["resultType"].is("input_required")) return result;
  const json::View state = view["requestState"];
  if (terms.is_verbatim() && !is_approved && !Seal::looks_sealed(state)) return result;
  return json::Object()
      .add_members(view, {"requestState"})
      .add("requestState",
           seal_.close(request, json::Object().add_if(is_approved, "approval", "given").add("state", state).view()))
      .take();
}

std::string Rounds::attend(std::shared_ptr<ParkedCall> call, const Request& request, Peer& peer) {
  auto outcome = call->attend(request, peer);
  if (auto* result = std::get_if<std::string>(&outcome)) return std::move(*result);
  const auto& question = std::get<ParkedCall::Question>(outcome);
  const std::string ticket = parking_.park(std::move(call), request.client->traits().input_timeout);
  return input_required(request, question.key, json::View(question.request),
                        json::Object().add("parked", ticket).view());
}

std::string Rounds::input_required(const Request& request, std::string_view key, json::View question,
                                   json::View carried) {
  return json::Object()
      .add("resultType", "input_required")
      .add("inputRequests", json::Object().add(key, question))
      .add("requestState", seal_.close(request, carried))
      .take();
}

}  // namespace tenon::gateway
