#include "server/response_head.hpp"

#include <Poco/DateTimeFormat.h>
#include <Poco/DateTimeFormatter.h>
#include <Poco/Net/HTTPResponse.h>
#include <fmt/core.h>

#include <ctime>
#include <tenon/http_syntax.hpp>

namespace tenon::http::server {
namespace {

std::string_view http_date_now() {
  thread_local std::time_t formatted = 0;
  thread_local std::string text;
  const std::time_t now = std::time(nullptr);
  if (std::exchange(formatted, now) != now) {
    text = Poco::DateTimeFormatter::format(Poco::Timestamp::fromEpochTime(now), Poco::DateTimeFormat::HTTP_FORMAT);
  }
  return text;
}

}  // namespace

std::string start_response_head(int status, std::span<const tenon_pair> headers) {
  using Poco::Net::HTTPResponse;
  if (status < 200 || status > 599) throw Error(Status::invalid, "a response's status must be from 200 to 599");
  std::string head;
  head.reserve(512);
  head.append("HTTP/1.1 ").append(std::to_string(status)).append(" ");
  head.append(HTTPResponse::getReasonForStatus(static_cast<HTTPResponse::HTTPStatus>(status))).append("\r\n");
  if (find_header(headers, "Date").empty()) head.append("Date: ").append(http_date_now()).append("\r\n");

  for (const tenon_pair& header : headers) {
    const std::string_view name = bridge::from_abi(header.name);
    const std::string_view value = bridge::from_abi(header.value);
    if (!is_http_token(name)) throw Error(Status::invalid, "a response header's name is not valid");
    if (!is_header_value(value)) {
      throw Error(Status::invalid, fmt::format("the response header {} holds a control character", name));
    }
    if (equal_ignoring_case(name, "Content-Length") || equal_ignoring_case(name, "Transfer-Encoding")) {
      throw Error(Status::invalid, fmt::format("the response header {} is set by the server", name), "Leave it out.");
    }
    if (!equal_ignoring_case(name, "Connection")) head.append(name).append(": ").append(value).append("\r\n");
  }
  return head;
}

}  // namespace tenon::http::server
