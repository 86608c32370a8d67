// Writes the response to an MCP request over HTTP, and keeps it open while the request runs.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <tenon/mutex.hpp>
#include <tenon/settings.hpp>

#include "gateway/engine.hpp"
#include "gateway/http/headers.hpp"
#include "gateway/sessions/channel.hpp"
#include "gateway/threads.hpp"

namespace tenon::gateway {

/// The unfinished HTTP responses, each of which sends a keep-alive at intervals, since a proxy ends one that stays
/// silent.
class KeepAlives {
  struct Slot;
  using Slots = std::list<std::shared_ptr<Slot>>;

 public:
  /// The registration of one response. While it lives, the channel's keep_alive() is called from other threads.
  class Entry {
   public:
    Entry(KeepAlives& owner, Channel& channel, const GatewaySettings& settings);
    ~Entry();
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

   private:
    KeepAlives& owner_;
    Slots::iterator position_;
  };

  /// Never waits for a client. Throws if no thread can be had.
  void send_due();

 private:
  Mutex mutex_;
  Slots slots_ TENON_GUARDED_BY(mutex_);
  TaskGroup senders_;
};

/// The response to one HTTP request: plain JSON, unless something has to go out before it.
class HttpReply : public Channel {
 public:
  explicit HttpReply(const HttpExchange& exchange);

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

  /// Sends a comment among events, or else white space before the JSON. The status is 200 from then on.
  void keep_alive() noexcept override;

  void finish(const Reply& reply);

  /// Finishes with the error, and the HTTP status that goes with it.
  void refuse(json::View id, const Error& error);

 private:
  enum class Form { undecided, events, json, closed };

  bool write_locked(Form form, std::string_view bytes) noexcept TENON_REQUIRES(mutex_);
  Pairs head_for(Form form) const TENON_REQUIRES(mutex_);

  const HttpExchange& exchange_;
  const AcceptedTypes accepted_;
  TaskMutex mutex_;
  std::string session_ TENON_GUARDED_BY(mutex_);
  Form form_ TENON_GUARDED_BY(mutex_) = Form::undecided;
  Form form_for_waiting_ TENON_GUARDED_BY(mutex_);
};

}  // namespace tenon::gateway
