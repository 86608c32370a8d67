#include "gateway/http/reply.hpp"

#include <tenon/mutex.hpp>
#include <utility>

namespace tenon::gateway {
namespace {

constexpr std::string_view event_comment = ":\n\n";

std::string event_text(std::string_view name, std::string_view data) {
  return std::string("event: ").append(name).append("\ndata: ").append(data).append("\n\n");
}

}  // namespace

// A script that accepts anything mostly reads only JSON.
HttpReply::HttpReply(const HttpExchange& exchange, UnsentReplies& unsent, std::string_view holder)
    : exchange_(exchange),
      unsent_(unsent),
      holder_(holder),
      accepted_(exchange),
      form_for_waiting_(accepted_.names_events || !accepted_.json ? Form::events : Form::json) {}

void HttpReply::set_session(std::string id) {
  const MutexLock lock(mutex_);
  session_ = std::move(id);
}

void HttpReply::expect_messages() {
  const MutexLock lock(mutex_);
  if (accepted_.events) form_for_waiting_ = Form::events;
}

void HttpReply::begin_events() {
  if (!accepted_.events) throw invalid_request("Accept must list text/event-stream", http_status::not_acceptable);
  const MutexLock lock(mutex_);
  write_locked(Form::events, event_comment);
}

bool HttpReply::send_event(std::string_view name, std::string_view data) noexcept try {
  const std::string text = event_text(name, data);
  const MutexLock lock(mutex_);
  return accepted_.events && write_locked(Form::events, text);
} catch (const std::bad_alloc&) {
  return false;
}

bool HttpReply::send_reply(std::string reply) noexcept try {
  // Thousands of replies may wait for one stream, so even those of modest size count.
  if (reply.size() <= max_uncounted_bytes) return send(reply);
  UnsentReplies::Entry unsent(unsent_, holder_, std::move(reply));
  const MutexLock lock(mutex_);
  return write_large_locked(Form::events, unsent);
} catch (const std::bad_alloc&) {
  return false;
}

void HttpReply::keep_alive() noexcept {
  if (!mutex_.try_lock()) return;  // something is being sent
  const MutexLock lock(mutex_, std::adopt_lock);
  const Form form = form_ == Form::undecided ? form_for_waiting_ : form_;
  write_locked(form, form == Form::events ? event_comment : "\n");
}

void HttpReply::finish(Reply reply) {
  if (reply.status == http_status::ok && reply.text.size() > max_small_message_bytes)
    return finish_large(std::move(reply.text));
  const MutexLock lock(mutex_);
  const bool needs_events =
      reply.status == http_status::ok && accepted_.events && (reply.text.empty() || !accepted_.json);
  if (form_ == Form::json) {
    write_locked(Form::json, reply.text);
  } else if (form_ == Form::events || needs_events) {
    write_locked(Form::events, reply.text.empty() ? std::string(event_comment) : event_text("message", reply.text));
  }
  if (std::exchange(form_, Form::closed) != Form::undecided || exchange_.call().cancelled()) return;
  if (reply.text.empty()) return exchange_.respond(http_status::accepted);
  Pairs head = head_for(Form::json);
  if (reply.status == status_over_share || reply.status == http_status::unavailable)
    head.emplace_back("Retry-After", "1");
  exchange_.respond(reply.status, head, reply.text);
}

void HttpReply::finish_large(std::string text) {
  UnsentReplies::Entry unsent(unsent_, holder_, std::move(text));
  const MutexLock lock(mutex_);
  const Form form = form_ == Form::events || !accepted_.json ? Form::events : Form::json;
  write_large_locked(form, unsent);
  if (!unsent.was_dropped()) {
    form_ = Form::closed;
    return;
  }
  if (form_ == Form::json) form_ = Form::broken_off;
  throw reply_was_dropped();
}

void HttpReply::refuse(json::View id, const Error& error) {
  if (const MutexLock lock(mutex_); form_ == Form::broken_off) throw Error(error);
  int status = error.status == Status::too_large ? http_status::too_large : http_status::bad_request;
  if (error.status == Status::timeout) status = http_status::request_timeout;
  const bool names_status = error.status == Status::remote || error.status == Status::unavailable;
  if (names_status && error.http_status != 0) status = error.http_status;
  finish({error_response(id, error), status});
}

bool HttpReply::write_locked(Form form, std::string_view bytes) noexcept {
  if (form_ == Form::closed || (form_ != Form::undecided && form_ != form)) return false;
  try {
    if (std::exchange(form_, form) == Form::undecided) {
      Pairs head = head_for(form);
      head.emplace_back("Cache-Control", "no-cache, no-transform");
      head.emplace_back("X-Accel-Buffering", "no");
      exchange_.begin_stream(http_status::ok, head);
    }
    exchange_.write(bytes);
  } catch (const std::exception&) {
    form_ = Form::closed;
  }
  return form_ != Form::closed;
}

// An event that is dropped half-way is ended all the same, so that the client can read the ones after it.
bool HttpReply::write_large_locked(Form form, UnsentReplies::Entry& reply) {
  constexpr size_t piece_bytes = size_t{64} << 10U;
  if (reply.was_dropped()) return false;
  bool is_open = form == Form::json || write_locked(form, "event: message\ndata: ");
  while (is_open) {
    const std::string piece = reply.take(piece_bytes);
    if (piece.empty()) break;
    is_open = write_locked(form, piece);
    tasks::yield_if_due();
  }
  return is_open && (form == Form::json || write_locked(form, "\n\n")) && !reply.was_dropped();
}

Pairs HttpReply::head_for(Form form) const {
  Pairs head{{"Content-Type", form == Form::events ? "text/event-stream" : "application/json"}};
  if (!session_.empty()) head.emplace_back("Mcp-Session-Id", session_);
  return head;
}

}  // namespace tenon::gateway
