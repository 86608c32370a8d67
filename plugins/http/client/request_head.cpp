#include "client/request_head.hpp"

#include <fmt/core.h>

#include <tenon/base64.hpp>
#include <tenon/http_syntax.hpp>
#include <tenon/percent_encoding.hpp>

namespace tenon::http::client {

RequestHead::RequestHead(std::string_view method, std::string_view target)
    : expects_body_(method == "POST" || method == "PUT" || method == "PATCH") {
  if (!is_http_token(method)) throw Error(Status::invalid, "the HTTP method is not a single word");
  text_.reserve(1024);
  names_.reserve(16);
  text_.append(method).append(" ").append(target).append(" HTTP/1.1\r\n");
}

void RequestHead::add(std::string_view name, std::string_view value, size_t stronger) {
  const auto is = [name](std::string_view other) { return equal_ignoring_case(name, other); };
  // Neither message quotes what is wrong, since it may be a secret.
  if (!is_http_token(name)) throw Error(Status::invalid, "a header's name has a character that HTTP does not allow");
  if (!is_header_value(value)) {
    throw Error(Status::invalid, fmt::format("the header {} holds a line break or another control character", name));
  }
  if (is("Content-Length") || is("Transfer-Encoding")) {
    throw Error(Status::invalid, fmt::format("the header {} cannot be set", name), "Remove it: Tenon frames the body.");
  }
  if (std::any_of(names_.data(), names_.data() + stronger, is)) return;
  names_.push_back(name);
  text_.append(name).append(": ").append(value).append("\r\n");
}

void RequestHead::add_layer(std::span<const tenon_pair> headers) {
  const size_t stronger = names_.size();
  for (const tenon_pair& header : headers) add(bridge::from_abi(header.name), bridge::from_abi(header.value), stronger);
}

void RequestHead::add_layer(const Pairs& headers) {
  const size_t stronger = names_.size();
  for (const auto& [name, value] : headers) add(name, value, stronger);
}

void RequestHead::add_default(std::string_view name, std::string_view value) { add(name, value, names_.size()); }

void RequestHead::add_basic(std::string_view name, std::string_view userinfo, Endpoint endpoint) {
  if (userinfo.empty()) return;
  if (has_stray_percent(userinfo))
    throw Error(Status::invalid, "the user name or password in a URL has a stray %", "Write it as %25.");
  const bool has_password = userinfo.find(':') != std::string_view::npos;
  const std::string encoded = to_base64(percent_decoded(userinfo) + (has_password ? "" : ":"));
  endpoint.conceal(encoded);
  add_default(name, "Basic " + encoded);
}

std::string RequestHead::finish(std::string_view host, size_t body_size, size_t spare) && {
  add_default("Host", host);
  add_default("User-Agent", "tenon/" TENON_HTTP_VERSION);
  if (body_size > 0 || expects_body_) text_.append("Content-Length: ").append(std::to_string(body_size)).append("\r\n");
  text_.append("\r\n");
  text_.reserve(text_.size() + spare);
  return std::move(text_);
}

}  // namespace tenon::http::client
