#pragma once

#include <atomic>
#include <optional>
#include <tenon/mutex.hpp>
#include <tenon/sdk/lifetime.hpp>
#include <tenon/sdk/setup.hpp>
#include <tenon/transport.hpp>

#include "reply_reader.hpp"
#include "server_stream.hpp"

namespace tenon::http {

/// StreamableHttp is the `http` Transport: MCP's Streamable HTTP, with sessions (up to 2025-11-25) and without (from
/// 2026-07-28).
class StreamableHttp final : public Transport {
 public:
  static constexpr TransportTraits traits{.per_request_stream = true};

  StreamableHttp(const sdk::Setup& setup, Receiver receiver);

  void send(const Message& message, Receiver reply, Call call) override;
  void close() noexcept override;

 private:
  void send_one_way(const Message& message, Call call);
  void request(const Message& message, Receiver reply, Call call);
  /// These two return whether the response had the answer.
  bool post_while_listening(ServerStream& stream, const Message& message, Receiver reply, Call call);
  bool post_request(const Message& message, Receiver reply, Call call);
  HttpResponse post(const Message& message, Call call);
  // These two are out of line, so that their variables take no room on the stack of a call that waits.
  [[gnu::noinline]] bool read_reply(HttpResponse response, const Message& message, Receiver reply, Call call);
  [[noreturn, gnu::noinline]] void throw_refusal(HttpResponse& response, bool in_session, Call call);
  void open_server_stream(std::string_view protocol_version);
  ServerStream* server_stream();
  McpSession session() const;

  McpRemote remote_;
  Receiver receiver_;
  ReplyReader replies_;
  sdk::Lifetime lifetime_;
  std::atomic<bool> session_lost_ = false;

  mutable Mutex mutex_;
  McpSession session_ TENON_GUARDED_BY(mutex_);
  std::optional<ServerStream> server_stream_ TENON_GUARDED_BY(mutex_);  // set once
};

}  // namespace tenon::http
