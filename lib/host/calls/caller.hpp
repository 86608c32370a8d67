#pragma once

#include "host/calls/request_context.hpp"
#include "host/servers/server_connection.hpp"

namespace tenon {

/// Whoever made one request, as its source sees them. It keeps the request's two clocks.
class Caller final : public Peer {
 public:
  /// All must outlive this.
  Caller(const RequestContext& request_context, const config::Server& entry, ServerConnection& connection);

  /// Sends the request against the clocks, and says which of them ran out.
  std::string send(std::string_view method, json::View params);

  std::string_view id() const override { return id_; }
  json::View capabilities() const override { return connection_.capabilities(); }
  void notify(std::string_view method, json::View params) noexcept override;
  std::string ask(std::string_view method, json::View params, Call call) override;

 private:
  void name_the_limit(Error& error) const;

  const RequestOptions& options_;
  const Relay* const relay_;
  Peer* client_ = nullptr;
  std::string_view id_;
  const config::Server& entry_;
  ServerConnection& connection_;
  const Millis call_timeout_;
  const Millis max_call_time_;
  CallScope in_all_;
  CallScope without_progress_;
};

}  // namespace tenon
