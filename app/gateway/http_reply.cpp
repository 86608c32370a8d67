#include "gateway/http_reply.hpp"

namespace tenon::gateway {
namespace {

bool is_acceptable(std::string_view accept, std::string_view type, std::string_view family) {
  if (accept.empty()) return true;
  while (true) {
    const size_t comma = accept.find(',');
    const std::string_view item = accept.substr(0, comma);
    if (is_media_type(item, type) || is_media_type(item, family) || is_media_type(item, "*/*")) return true;
    if (comma == std::string_view::npos) return false;
    accept.remove_prefix(comma + 1);
  }
}

}  // namespace

bool is_media_type(std::string_view header, std::string_view type) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!header.empty() && is_blank(header.front())) header.remove_prefix(1);
  const bool ends_there = header.size() <= type.size() || header[type.size()] == ';' || is_blank(header[type.size()]);
  return ends_there && equal_ignoring_case(header.substr(0, type.size()), type);
}

HttpReply::HttpReply(const HttpExchange& exchange)
    : exchange_(exchange),
      accepts_json_(is_acceptable(exchange.header("Accept"), "application/json", "application/*")),
      accepts_events_(is_acceptable(exchange.header("Accept"), "text/event-stream", "text/*")) {}

bool HttpReply::send(std::string_view message) noexcept {
  return write(std::string("event: message\ndata: ").append(message).append("\n\n"));
}

void HttpReply::keep_alive() noexcept { write(":\n\n"); }

void HttpReply::finish(const Reply& reply) {
  const bool prefers_events =
      reply.status == http_status::ok && accepts_events_ && (reply.text.empty() || !accepts_json_);
  if (is_streaming_ || prefers_events) {
    if (reply.text.empty()) return keep_alive();
    send(reply.text);
    return;
  }
  if (exchange_.call().cancelled()) return;
  if (reply.text.empty()) return exchange_.respond(http_status::accepted);
  exchange_.respond(reply.status, with_session({{"Content-Type", "application/json"}}), reply.text);
}

bool HttpReply::write(std::string_view bytes) noexcept {
  const std::lock_guard lock(mutex_);
  if (!accepts_events_ || is_broken_) return false;
  try {
    if (!std::exchange(is_streaming_, true)) {
      exchange_.begin_stream(http_status::ok, with_session({{"Content-Type", "text/event-stream"},
                                                            {"Cache-Control", "no-cache"},
                                                            {"X-Accel-Buffering", "no"}}));
    }
    exchange_.write(bytes);
  } catch (const Error&) {
    is_broken_ = true;
  }
  return !is_broken_;
}

Pairs HttpReply::with_session(Pairs headers) const {
  if (!session_.empty()) headers.emplace_back("Mcp-Session-Id", session_);
  return headers;
}

}  // namespace tenon::gateway
