#include "chat/provider_error.hpp"

#include <fmt/core.h>

#include <chrono>
#include <iomanip>
#include <sstream>
#include <tenon/text.hpp>

#include "chat/reply.hpp"

namespace tenon::chat {
namespace {

constexpr Millis longest_asked_pause = std::chrono::seconds(60);

/// The status that an error would have had, if the response had not begun already.
int status_within(json::View error) {
  const std::string code = error["code"].text(error["code"].raw());
  if (const int64_t status = json::View(code).integer().value_or(0); status >= 400 && status < 600)
    return static_cast<int>(status);
  const std::string kind = code + ' ' + error["type"].text();
  if (mentions(kind, {"overloaded"})) return 529;
  if (mentions(kind, {"rate_limit", "too_many_requests"})) return 429;
  if (mentions(kind, {"server_error", "api_error", "timeout_error"})) return 500;
  return mentions(kind, {"invalid_", "image_too_", "image_file_", "image_parse_"}) ? 400 : 0;
}

std::string hint_for(const ModelConnection& connection, int status, json::View error) {
  const bool uses_responses = connection.api == ModelApi::responses;
  if (status == 401 || status == 403) return "Check llm.api_key.";
  if (connection.api == ModelApi::chat && mentions(error["message"].text(), {"v1/responses", "responses api"}))
    return "Set llm.api to responses.";
  if (status == 404 || status == 405)
    return uses_responses ? "Check llm.model, llm.base_url and llm.api." : "Check llm.model and llm.base_url.";
  if (status != 400 && status != 413 && status != 422) return {};
  const std::string member = error["param"].text();
  if (!member.empty() && json::View(connection.body)[member.substr(0, member.find('.'))]) return "Check llm.body.";
  if (member == "store" || member == "temperature") return fmt::format("`{}: null` in llm.body leaves it out.", member);
  return "If the conversation has grown too long, /clear starts a new one.";
}

/// `error` is a text, or an object with a message.
ProviderError provider_error(const ModelConnection& connection, int status, json::View error) {
  constexpr size_t longest_cause = 600;
  std::string cause = error["message"].text(error.text(error.raw()));
  if (const json::View upstream = error["metadata"]["raw"])
    cause += ": " + upstream.text(upstream.raw());  // OpenRouter
  cause = connection.access.without_secrets(std::move(cause));
  ProviderError failure(Status::remote,
                        fmt::format("the provider {}: {}", status == 0 ? "failed" : fmt::format("answered {}", status),
                                    excerpt(printable(cause), longest_cause)),
                        hint_for(connection, status, error));
  failure.http_status = status;
  failure.member = error["param"].text();
  const bool is_busy = status == 408 || status == 409 || status == 429 || (status >= 500 && status != 501);
  failure.is_transient = is_busy && !error["code"].is("insufficient_quota");
  return failure;
}

/// Retry-After is a number of seconds or a date.
std::optional<double> seconds_asked(std::string_view retry_after) {
  if (const std::optional<double> seconds = json::View(retry_after).number()) return seconds;
  std::tm date{};
  std::istringstream text{std::string(retry_after)};
  if (!retry_after.ends_with(" GMT") || !(text >> std::get_time(&date, "%a, %d %b %Y %H:%M:%S"))) return std::nullopt;
  namespace chrono = std::chrono;
  const chrono::sys_seconds then =
      chrono::sys_days(chrono::year(date.tm_year + 1900) / (date.tm_mon + 1) / date.tm_mday) +
      chrono::hours(date.tm_hour) + chrono::minutes(date.tm_min) + chrono::seconds(date.tm_sec);
  return chrono::duration<double>(then - chrono::floor<Millis>(chrono::system_clock::now())).count();
}

void read_retry_headers(const HttpResponse& response, ProviderError& failure) {
  if (const std::string_view advice = response.header("X-Should-Retry"); !advice.empty())
    failure.is_transient = advice == "true";
  const std::string_view retry_after = response.header("Retry-After");
  std::optional<double> seconds = seconds_asked(retry_after);
  // After a 429 with whole seconds or a date, the HTTP client has waited as often and as long as is bearable.
  const bool has_waited = response.status() == 429 && seconds && retry_after.find('.') == std::string_view::npos;
  if (const auto millis = json::View(response.header("Retry-After-Ms")).number()) seconds = *millis / 1000;
  if (!seconds || !failure.is_transient) return;
  const std::chrono::duration<double> pause(std::max(0.0, *seconds));
  if (has_waited || pause > longest_asked_pause) {
    failure.is_transient = false;
    failure.hint = fmt::format("It asks for a pause of {:.0f} s.", pause.count());
  } else {
    failure.pause = std::chrono::ceil<Millis>(pause);
  }
}

}  // namespace

ProviderError error_in_response(const ModelConnection& connection, const HttpResponse& response,
                                std::string_view body) {
  json::View said(body);
  if (const std::vector<json::View> list = said.items(); json::is_valid(body) && !list.empty()) said = list.front();
  ProviderError failure = provider_error(connection, response.status(), said["error"] ? said["error"] : said);
  read_retry_headers(response, failure);
  return failure;
}

std::optional<ProviderError> error_in_event(const ModelConnection& connection, std::string_view type,
                                            json::View event) {
  const auto says_something = [](json::View error) { return !error.members().empty() || !error.text().empty(); };
  for (const json::View error : {event["error"], event["response"]["error"]}) {
    if (says_something(error)) return provider_error(connection, status_within(error), error);
  }
  if (type != "error" && !event["object"].is("error")) return std::nullopt;
  return provider_error(connection, status_within(event), event);
}

}  // namespace tenon::chat
