// Writes the response to an MCP request over HTTP.
#pragma once

#include <string>
#include <tenon/mutex.hpp>

#include "gateway/engine.hpp"
#include "gateway/http/headers.hpp"
#include "gateway/limits/limits.hpp"
#include "gateway/sessions/channel.hpp"

namespace tenon::gateway {

/// The response to one HTTP request: plain JSON, unless something has to go out before it.
class HttpReply : public Channel {
 public:
  /// Its large replies are charged to `holder`, which is borrowed.
  HttpReply(const HttpExchange& exchange, UnsentReplies& unsent, std::string_view holder);

  const AcceptedTypes& accepted() const { return accepted_; }

  /// Sets the Mcp-Session-Id header, which goes out with the response's head.
  void set_session(std::string id);

  /// Messages may come before the result, so a long wait must not commit the response to JSON.
  void expect_messages();

  /// Sends the head of a stream of events now.
  void begin_events();

  /// `data` must be one line. Returns false as send() does.
  bool send_event(std::string_view name, std::string_view data) noexcept;

  bool send(std::string_view message) noexcept override { return send_event("message", message); }
  bool send_reply(std::string reply) noexcept override;

  /// Sends a comment among events, or else white space before the JSON. The status is 200 from then on.
  void keep_alive() noexcept override;

  /// Throws if it had to break off a reply in JSON.
  void finish(Reply reply);

  /// Finishes with the error, and the HTTP status that goes with it. Throws it instead after a reply that was broken
  /// off, so that the client sees the connection fail.
  void refuse(json::View id, const Error& error);

 private:
  enum class Form { undecided, events, json, closed, broken_off };

  bool write_locked(Form form, std::string_view bytes) noexcept TENON_REQUIRES(mutex_);
  bool write_large_locked(Form form, UnsentReplies::Entry& reply) TENON_REQUIRES(mutex_);
  void finish_large(std::string text);
  Pairs head_for(Form form) const TENON_REQUIRES(mutex_);

  const HttpExchange& exchange_;
  UnsentReplies& unsent_;
  const std::string_view holder_;
  const AcceptedTypes accepted_;
  TaskMutex mutex_;
  std::string session_ TENON_GUARDED_BY(mutex_);
  Form form_ TENON_GUARDED_BY(mutex_) = Form::undecided;
  Form form_for_waiting_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon::gateway
