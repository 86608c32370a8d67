// Helpers for an HTTP response that is a refusal, is unexpected, or is no longer needed.
#pragma once

#include <string>
#include <tenon/services/http_client.hpp>
#include <tenon/url.hpp>

namespace tenon::sdk {

/// Shortens `text` to one line for a message. It is cut between words, since half a secret would not be masked.
inline std::string one_line(std::string_view text) {
  constexpr size_t max_bytes = 200;
  std::string line;
  for (const char c : text) {
    const bool blank = static_cast<unsigned char>(c) <= ' ';
    if (!blank || (!line.empty() && line.back() != ' ')) line += blank ? ' ' : c;
    if (line.size() > max_bytes) return line.substr(0, line.find_last_of(" \",") + 1) + "...";
  }
  if (line.ends_with(' ')) line.pop_back();
  return line;
}

namespace detail {

/// The start of a body: as much as comes soon.
inline std::string start_of_body(HttpResponse& response, Call call, std::string_view already_read = {}) {
  constexpr size_t max_bytes = 65536;
  const CallScope soon(call, std::chrono::seconds(2));
  std::string body(already_read.substr(0, max_bytes));
  try {
    while (body.size() < max_bytes) {
      const std::string_view bytes = response.read(soon);
      if (bytes.empty()) break;
      body += bytes.substr(0, max_bytes - body.size());
    }
  } catch (const Error&) {
    // The head has said what matters.
  }
  return body;
}

inline bool is_web_page(std::string_view body) {
  const size_t start = body.find_first_not_of(" \t\r\n");
  return start != std::string_view::npos && body[start] == '<';
}

/// A summary of `body` to append to a message: ": " and its first words, or the title of a web page. It is empty for an
/// empty body.
inline std::string gist(std::string_view body) {
  if (!is_web_page(body)) {
    const std::string line = one_line(body);
    return line.empty() ? line : ": " + line;
  }
  constexpr std::string_view tag = "<title>";
  const size_t title = body.find(tag);
  if (title == std::string_view::npos) return ": an HTML page";
  body.remove_prefix(title + tag.size());
  return ": an HTML page titled \"" + one_line(body.substr(0, body.find('<'))) + "\"";
}

inline std::string answered(const HttpResponse& response) {
  return Url::parse(response.url()).display() + " answered HTTP " + std::to_string(response.status());
}

inline std::string hint_for(const HttpResponse& response) {
  const int status = response.status();
  if (status == 401) return "Sign in, or check the token in the server's `headers` or `auth`.";
  if (status == 403) return "Check that the account or token may use this server.";
  if (status == 404 || status == 405) return "Check the path in the server's `url`.";
  if (status == 429) return "The server limits its rate. Try again later.";
  if (status >= 500) return "The server, or a gateway in front of it, has a fault. Try again later.";
  if (status >= 300 && status < 400) return "If the server has moved, change its `url`.";
  return {};
}

}  // namespace detail

/// The failure for a response that is not 2xx: Status::auth_required if signing in would fix it, and
/// otherwise Status::rejected with the start of the body in `detail`.
inline Error refusal(HttpResponse& response, Call call) {
  const int status = response.status();
  std::string body = detail::start_of_body(response, call);
  Error error(Status::rejected, detail::answered(response) + detail::gist(body), detail::hint_for(response));

  const Pairs headers = response.headers();
  const bool lacks_scope = status == 403 && std::any_of(headers.begin(), headers.end(), [](const auto& header) {
                             return equal_ignoring_case(header.first, "WWW-Authenticate") &&
                                    header.second.find("insufficient_scope") != std::string::npos;
                           });
  if (status != 401 && !lacks_scope) return std::move(error).with_detail(std::move(body), status);
  error.status = Status::auth_required;
  if (lacks_scope) error.hint = "The token lacks a scope that this needs. Sign in again, or use a token that has it.";
  return std::move(error).with_detail({}, status).at(Stage::sign_in).before_it_ran();
}

/// The failure for a 2xx response whose body is not `expected`, which is a phrase such as "JSON".
inline Error unexpected_body(HttpResponse& response, std::string_view expected, Call call,
                             std::string_view already_read = {}) {
  const std::string body = detail::start_of_body(response, call, already_read);
  return {Status::protocol, detail::answered(response) + " without " + std::string(expected) + detail::gist(body),
          detail::is_web_page(body) ? "The `url` may lead to a web site, or to the sign-in page of a proxy. Check it."
                                    : "Check the server's `url` and `transport`."};
}

/// Reads past the rest of a body, so that its connection can be used again. It waits only for a
/// moment, and returns whether the end came.
inline bool skip_rest(HttpResponse& response, Call call) {
  const CallScope moment(call, Millis(25));
  try {
    while (!response.read(moment).empty()) moment.call().check();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace tenon::sdk
