#include "gateway/http/reply.hpp"

#include <algorithm>
#include <tenon/mutex.hpp>
#include <utility>
#include <vector>

namespace tenon::gateway {
namespace {

constexpr std::string_view event_comment = ":\n\n";

std::string event_text(std::string_view name, std::string_view data) {
  return std::string("event: ").append(name).append("\ndata: ").append(data).append("\n\n");
}

}  // namespace

struct KeepAlives::Slot {
  Slot(Channel& to, Millis every) : pause(every), channel(&to) {}

  void send() {
    // The last one may still wait for a client that does not read.
    if (!in_use.try_lock()) return;
    const MutexLock lock(in_use, std::adopt_lock);
    if (channel) channel->keep_alive();
  }

  const Millis pause;
  Clock::time_point due TENON_GUARDED_BY(&KeepAlives::mutex_) = Clock::now() + pause;
  TaskMutex in_use;
  Channel* channel TENON_GUARDED_BY(in_use);  ///< Null once its entry is gone.
};

KeepAlives::Entry::Entry(KeepAlives& owner, Channel& channel, const GatewaySettings& settings) : owner_(owner) {
  constexpr int sends_per_idle_timeout = 5;
  Slots own{std::make_shared<Slot>(
      channel, std::min(keep_alive_pause, settings.idle_connection_timeout / sends_per_idle_timeout))};
  position_ = own.begin();
  const MutexLock lock(owner_.mutex_);
  owner_.slots_.splice(owner_.slots_.end(), own);
}

KeepAlives::Entry::~Entry() {
  Slot& slot = **position_;
  {
    const MutexLock lock(slot.in_use);
    slot.channel = nullptr;
  }
  const MutexLock lock(owner_.mutex_);
  owner_.slots_.erase(position_);
}

void KeepAlives::send_due() {
  std::vector<std::shared_ptr<Slot>> due;
  {
    const Clock::time_point now = Clock::now();
    const MutexLock lock(mutex_);
    for (const auto& slot : slots_) {
      if (slot->due > now) continue;
      slot->due = now + slot->pause;
      due.push_back(slot);
    }
  }
  for (const auto& slot : due) senders_.run([slot] { slot->send(); });
}

// A script that accepts anything mostly reads only JSON.
HttpReply::HttpReply(const HttpExchange& exchange)
    : exchange_(exchange),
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

bool HttpReply::send_event(std::string_view name, std::string_view data) noexcept {
  const std::string text = event_text(name, data);
  const MutexLock lock(mutex_);
  return accepted_.events && write_locked(Form::events, text);
}

void HttpReply::keep_alive() noexcept {
  if (!mutex_.try_lock()) return;  // something is being sent
  const MutexLock lock(mutex_, std::adopt_lock);
  const Form form = form_ == Form::undecided ? form_for_waiting_ : form_;
  write_locked(form, form == Form::events ? event_comment : "\n");
}

void HttpReply::finish(const Reply& reply) {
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
  exchange_.respond(reply.status, head_for(Form::json), reply.text);
}

void HttpReply::refuse(json::View id, const Error& error) {
  int status = error.status == Status::too_large ? http_status::too_large : http_status::bad_request;
  if (error.status == Status::timeout) status = http_status::request_timeout;
  if (error.status == Status::remote && error.http_status != 0) status = error.http_status;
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
  } catch (const Error&) {
    form_ = Form::closed;
  }
  return form_ != Form::closed;
}

Pairs HttpReply::head_for(Form form) const {
  Pairs head{{"Content-Type", form == Form::events ? "text/event-stream" : "application/json"}};
  if (!session_.empty()) head.emplace_back("Mcp-Session-Id", session_);
  return head;
}

}  // namespace tenon::gateway
