#include "mcp/request_rounds.hpp"

#include <fmt/core.h>

#include <tenon/mcp/protocol.hpp>

#include "base/strings.hpp"

namespace tenon::mcp {
namespace {

/// Returns whether the network or a proxy failed, which says nothing about the state of a task on the server.
bool is_transport_failure(const Error& error) {
  const int http = error.http_status;
  if (error.status == Status::remote) return http == 408 || http == 429 || http > 501;
  if (error.status == Status::rejected) return http == 408 || http == 429 || http >= 500;
  return error.status == Status::unavailable || error.status == Status::protocol;
}

}  // namespace

// Once the server has begun, no failure of a later step may let the whole be sent again.
template <class Steps>
std::string RequestRounds::at_most_once(Steps steps) {
  try {
    return steps();
  } catch (Error& error) {
    if (begun_) error.not_run = false;
    throw;
  }
}

std::string RequestRounds::finish() {
  return at_most_once([&] {
    std::string result;
    try {
      result = connection_.request(request_, call_);
    } catch (const Error& error) {
      if (code_of(error) != code::url_elicitation_required || connection_.is_stateless() ||
          request_.leave == Relay::Leave::everything)
        throw;
      return send_after_url_elicitations(error);
    }
    if (!connection_.is_stateless()) return result;
    return follow(std::move(result));
  });
}

[[gnu::noinline]] std::string RequestRounds::follow(std::string result) {
  for (;;) {
    const json::View step(result);
    const json::View type = step["resultType"];
    if (!type || type.is("complete") || type.is("")) return result;
    begun_ = true;
    if (request_.leave == Relay::Leave::everything ||
        (request_.leave == Relay::Leave::input_required && type.is("input_required")))
      return result;
    if (request_.caller && type.is("task")) return await_task(std::move(result));
    if (!request_.caller || !type.is("input_required")) {
      throw Error(Status::protocol, fmt::format("the server gave a result of the type {}, which Tenon did not ask for",
                                                excerpt(type.raw(), 80)));
    }
    std::set<std::string> answered;
    const json::Object responses = answer(step["inputRequests"], answered);
    result = send_with(json::Object()
                           .add_if(!responses.empty(), "inputResponses", responses)
                           .add("requestState", step["requestState"])
                           .view());
  }
}

std::string RequestRounds::finish_as_task() {
  return at_most_once([&] {
    std::string result = send_with(json::View(R"({"task":{}})"));
    const json::View task = json::View(result)["task"];
    begun_ = true;
    return task["taskId"] ? await_task(std::string(task.raw())) : result;
  });
}

std::string RequestRounds::send_with(json::View more_params) {
  json::Object params;
  params.add_members(request_.params, {"inputResponses", "requestState", "task"}).add_members(more_params);
  Request next = request_;
  next.params = params.view();
  return connection_.request(next, call_);
}

// With this refusal, revision 2025-11-25 asks for pages to be visited before the request can run.
[[gnu::noinline]] std::string RequestRounds::send_after_url_elicitations(const Error& refusal) {
  const std::vector<json::View> elicitations = json::View(refusal.detail)["data"]["elicitations"].items();
  const bool can_ask = request_.caller && request_.caller->capabilities()["elicitation"]["url"];
  for (const json::View elicitation : elicitations) {
    const std::string answer = can_ask ? request_.caller->ask("elicitation/create", elicitation, call_) : "";
    if (json::View(answer)["action"].is("accept")) continue;
    Error error = refusal;
    error.hint = fmt::format("Visit {}, then try again.", elicitation["url"].text());
    throw std::move(error);
  }
  if (elicitations.empty()) throw Error(refusal);
  begun_ = true;
  return connection_.request(request_, call_);
}

json::Object RequestRounds::answer(json::View input_requests, std::set<std::string>& answered) {
  if (++rounds_ > max_rounds_) {
    throw Error(Status::too_large,
                fmt::format("the server asked for input more than {} times (limits.max_input_rounds)", max_rounds_),
                "Raise limits.max_input_rounds if that is to be expected.");
  }
  json::Object responses;
  for (const auto& [key, wanted] : input_requests.members()) {
    if (!answered.insert(key).second) continue;
    call_.check();
    const std::string response = request_.caller->ask(wanted["method"].text(), wanted["params"], call_);
    responses.add(key, json::View(response));
  }
  return responses;
}

std::string RequestRounds::await_task(std::string task) {
  constexpr Millis shortest_pause(20);
  constexpr Millis usual_pause(500);
  const std::string id = json::View(task)["taskId"].text();
  const bool stateless = connection_.is_stateless();
  std::set<std::string> answered;
  try {
    // The first state may lack the result or the questions, so the task is always fetched once.
    for (int64_t polls = 0;; ++polls, task = read_task("tasks/get", id)) {
      const json::View state(task);
      const json::View status = state["status"];
      if (status.is("cancelled"))
        throw remote_error(
            json::Object().add("message", state["statusMessage"].text("the server cancelled the task")).view());
      // In the handshake era this request waits for the end, and carries the task's questions.
      if (!stateless && !status.is("working")) return read_task("tasks/result", id);
      if (status.is("completed") && state["result"].is_object()) return std::string(state["result"].raw());
      if (status.is("failed") && state["error"]) throw remote_error(state["error"]);
      if (polls > 0 && !status.is("working") && !status.is("input_required")) {
        throw Error(Status::protocol,
                    fmt::format("the task is {}, with no result or error", excerpt(status.raw(), 80)));
      }
      // A task that is known to be alive counts as progress.
      request_.caller->notify("notifications/progress",
                              json::Object().add("progress", polls).add("message", state["statusMessage"]).view());

      const auto asked = state["inputRequests"].members();
      if (std::any_of(asked.begin(), asked.end(),
                      [&](const json::Member& one) { return !answered.contains(one.name); })) {
        send_task_request("tasks/update", id,
                          json::Object().add("inputResponses", answer(state["inputRequests"], answered)).view());
      } else if (status.is("working") || polls > 0) {
        const Millis wanted(
            state[stateless ? "pollIntervalMs" : "pollInterval"].integer().value_or(usual_pause.count()));
        call_.sleep(std::max(shortest_pause, std::min(wanted, call_.remaining() / 2)));
      }
    }
  } catch (const Error& error) {
    if (error.status != Status::remote) cancel_task(id);
    throw;
  }
}

std::string RequestRounds::send_task_request(std::string_view method, const std::string& id, json::View more_params) {
  return connection_.request(
      {method, json::Object().add("taskId", id).add_members(more_params).view(), request_.caller}, call_);
}

// Reading has no effect, so it is tried again for as long as the call has time.
std::string RequestRounds::read_task(std::string_view method, const std::string& id) {
  constexpr Millis longest_pause(2000);
  constexpr int max_internal_errors = 3;
  int internal_errors = 0;
  for (Millis pause(100);; pause = std::min(pause * 2, longest_pause)) {
    try {
      return send_task_request(method, id);
    } catch (const Error& error) {
      // From tasks/result, an internal error is the task's own outcome.
      const bool is_internal = method == "tasks/get" && code_of(error) == code::internal_error;
      const bool is_transient =
          is_transport_failure(error) || (is_internal && ++internal_errors <= max_internal_errors);
      if (!is_transient || connection_.is_lost() || pause * 2 >= call_.remaining()) throw;
    }
    call_.sleep(pause);
  }
}

void RequestRounds::cancel_task(const std::string& id) noexcept {
  try {
    connection_.request({"tasks/cancel", json::Object().add("taskId", id).view()}, CallScope(std::chrono::seconds(2)));
  } catch (const std::exception&) {
    // It may have ended, or the server may be gone.
  }
}

}  // namespace tenon::mcp
