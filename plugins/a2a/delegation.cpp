#include "delegation.hpp"

namespace tenon::a2a {
namespace {

constexpr Millis first_poll_pause(50);
constexpr Millis longest_poll_pause(2000);
constexpr Millis poll_report_interval(5000);
constexpr Millis time_to_cancel(2000);
constexpr int max_refused_polls = 3;

/// Whether the way to the agent failed, which says nothing about its task.
bool is_fault_in_transit(const Error& error) {
  const int http = error.http_status;
  return error.status == Status::unavailable || http == 408 || http == 429 || http > 501;
}

/// The agent's store may lag or stumble, and another of its replicas may not know the task yet.
bool may_be_brief(const Error& error) {
  constexpr int64_t internal_error = -32603;
  return error.status == Status::protocol || error.http_status == 500 || is_unknown_task(error) ||
         json::View(error.detail)["code"].integer() == internal_error;
}

}  // namespace

std::string Delegation::run(const Route& route, bool streaming, Call call) {
  try {
    send(route, streaming, call);
    poll(route, call);
  } catch (Error& error) {
    const bool given_up =
        error.status == Status::cancelled || error.status == Status::timeout || error.status == Status::too_large;
    if (accepted_) error.not_run = false;
    if (given_up && !error.not_run && !task_.id().empty()) cancel(route);
    throw;
  }
  return task_.result(route.dialect);
}

void Delegation::send(const Route& route, bool streaming, Call call) {
  // A task that is being answered may at first still show the state in which it asked.
  const bool is_answer = !message_.task_id().empty();
  const Delivery unstreamed = is_answer ? Delivery::when_done : Delivery::at_once;
  Task::Event last = Task::Event::unknown;
  const auto take = [&](json::View payload) {
    const Task::Event event = task_.apply(payload);
    if (event == Task::Event::unknown) return true;
    last = event;
    accepted_ = true;
    if (event == Task::Event::message && task_.id().empty()) return false;
    if (is_answer && task_.waits_for_user() && event != Task::Event::status) return true;
    if (task_.is_settled()) return false;
    report(true);
    return true;
  };

  const std::string message = message_.in(route.dialect);
  try {
    client_.exchange(send_request(route, json::View(message), streaming ? Delivery::stream : unstreamed), take, call);
  } catch (const Error& error) {
    const bool is_cut = error.status == Status::unavailable || error.status == Status::protocol;
    if (!is_cut || !accepted_ || task_.id().empty()) throw;
    return;  // the task outlives its stream
  }
  if (last == Task::Event::message) task_.complete();
  if (!accepted_ || (!task_.is_settled() && task_.id().empty())) {
    throw Error(Status::protocol, route.url.display() + " answered with neither a message nor a task",
                "Check that `url` leads to an A2A agent.");
  }
}

void Delegation::poll(const Route& route, Call call) {
  const auto take = [&](json::View payload) {
    if (task_.apply(payload) == Task::Event::unknown) {
      throw Error(Status::protocol, "the agent was asked for its task, and answered with something else");
    }
    return false;
  };
  int refusals = 0;
  for (Millis pause = first_poll_pause; !task_.is_settled(); pause = std::min(pause * 3 / 2, longest_poll_pause)) {
    call.sleep(pause);
    try {
      client_.exchange(get_request(route, task_.id()), take, call);
      refusals = 0;
      if (!task_.is_settled()) report(std::chrono::steady_clock::now() - reported_at_ >= poll_report_interval);
    } catch (const Error& error) {
      const bool may_pass = is_fault_in_transit(error) || (may_be_brief(error) && ++refusals <= max_refused_polls);
      if (!may_pass) throw;
      client_.endpoint().log(LogLevel::info, "could not fetch the task, and will try again: " + error.message);
      pause *= 2;
    }
  }
}

void Delegation::cancel(const Route& route) const {
  try {
    client_.exchange(
        cancel_request(route, task_.id()), [](json::View) { return false; }, CallScope(time_to_cancel));
  } catch (const Error& error) {
    client_.endpoint().log(LogLevel::warning, "could not cancel the task " + task_.id() + ": " + error.message);
  }
}

void Delegation::report(bool even_if_unchanged) {
  std::string text = task_.progress();
  if (!even_if_unchanged && text == last_report_) return;
  caller_.notify("notifications/progress", json::Object().add("progress", ++reports_).add("message", text).view());
  last_report_ = std::move(text);
  reported_at_ = std::chrono::steady_clock::now();
}

}  // namespace tenon::a2a
