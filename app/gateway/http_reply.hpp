#pragma once

#include "gateway/dispatch.hpp"

namespace tenon::gateway {

/// The response to one HTTP request: plain JSON, unless something has to go out before it.
class HttpReply : public Channel {
 public:
  explicit HttpReply(const HttpExchange& exchange);

  bool accepts_json() const { return accepts_json_; }
  bool accepts_events() const { return accepts_events_; }

  void set_session(std::string id) { session_ = std::move(id); }

  bool send(std::string_view message) noexcept override;
  void keep_alive() noexcept override;

  void finish(const Reply& reply);

 private:
  bool write(std::string_view bytes) noexcept;
  Pairs with_session(Pairs headers) const;

  const HttpExchange& exchange_;
  bool accepts_json_;
  bool accepts_events_;
  std::string session_;
  std::mutex mutex_;
  bool is_streaming_ = false;
  bool is_broken_ = false;
};

/// Whether a Content-Type, or one item of an Accept header, names that media type.
bool is_media_type(std::string_view header, std::string_view type);

}  // namespace tenon::gateway
