#include "gateway/outgoing/messages.hpp"

#include <algorithm>
#include <array>
#include <tenon/mcp/protocol.hpp>
#include <utility>

#include "gateway/outgoing/elicitation.hpp"
#include "gateway/outgoing/encodings.hpp"
#include "gateway/outgoing/sampling.hpp"

namespace tenon::gateway::outgoing {
namespace {

constexpr std::array any_params{Member{"_meta", message_meta}};

/// Logging libraries have their own names for some levels.
Edit log_level(View value, Fitting& /*fitting*/) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 4> synonyms{
      {{"warn", "warning"}, {"fatal", "critical"}, {"trace", "debug"}, {"verbose", "debug"}}};
  for (const auto& [word, level] : synonyms) {
    if (equal_ignoring_case(value.text(), word)) return Edit::to(json::quote(level));
  }
  return fit_word(value, mcp::log_levels);
}

Edit integer_or_null(View value, Fitting& /*fitting*/) { return value.is_null() ? Edit() : json::as_integer(value); }

Edit fit_notification(std::string_view method, View params, Fitting& fitting) {
  static constexpr std::array progress{required("progress", number), Member{"total", number}, Member{"message", string},
                                       Member{"_meta", message_meta}};
  static constexpr std::array log{required("level", log_level, R"("info")"), Member{"logger", string},
                                  required("data", any_value, "null"), Member{"_meta", message_meta}};
  static constexpr std::array visited{required("elicitationId", string), Member{"_meta", message_meta}};
  if (method == "notifications/progress") return fit_object(params, progress, fitting);
  if (method == "notifications/message") return fit_object(params, log, fitting);
  if (method == "notifications/elicitation/complete")
    return fitting.has(since::url_elicitation) ? fit_object(params, visited, fitting) : Edit::remove();
  if (method == "notifications/tasks/status")
    return fitting.has(since::tasks) ? task_state(params, fitting) : Edit::remove();
  // The ids that a server knows mean nothing to the client.
  if (method == "notifications/cancelled") return Edit::remove();
  return params.is_object() ? fit_object(params, any_params, fitting) : Edit::to("{}");
}

}  // namespace

Edit task_state(View value, Fitting& fitting) {
  static constexpr std::array<std::string_view, 5> statuses{"working", "input_required", "completed", "failed",
                                                            "cancelled"};
  static constexpr std::array members{required("taskId", identifier),
                                      required("status", one_of<statuses>),
                                      required("ttl", integer_or_null, "null"),
                                      required("createdAt", string, R"("")"),
                                      required("lastUpdatedAt", string, R"("")"),
                                      Member{"pollInterval", integer},
                                      Member{"statusMessage", string},
                                      Member{"_meta", message_meta}};
  return fit_object(value, members, fitting);
}

std::string request_params(std::string_view revision, std::string_view method, View params) {
  Fitting fitting{.revision = revision};
  Rule rule = object_of<any_params>;
  if (method == "elicitation/create") {
    rule = elicitation;
  } else if (method == "sampling/createMessage") {
    rule = sampling;
  } else if (!params.is_object()) {
    return {};
  }
  const Edit edit = rule(params, fitting);
  if (edit.removes())
    throw Error(Status::invalid,
                "the server's " + std::string(method) + " can't be sent to the client: " + fitting.cause);
  return as_utf8(std::string(edit.view(params).raw()));
}

std::optional<std::string> notification_params(std::string_view revision, std::string_view method, View params) {
  Fitting fitting{.revision = revision};
  const Edit edit = fit_notification(method, params, fitting);
  if (edit.removes()) return std::nullopt;
  return as_utf8(std::string(edit.view(params).raw()));
}

}  // namespace tenon::gateway::outgoing
