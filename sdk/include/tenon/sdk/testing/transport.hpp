#pragma once

#include <string>
#include <tenon/json.hpp>
#include <tenon/sdk/testing/host.hpp>
#include <tenon/transport.hpp>
#include <utility>

namespace tenon::sdk::testing {

/// A RecordingReceiver records all that a transport delivers. It takes any response as the answer to a request.
class RecordingReceiver {
 public:
  const tenon_receiver* abi() const { return &abi_; }

  Recording<std::string> messages;
  Recording<Error> endings;

 private:
  static int32_t take(void* ctx, tenon_str text) {
    static_cast<RecordingReceiver*>(ctx)->messages.add(std::string(bridge::from_abi(text)));
    const json::View message(bridge::from_abi(text));
    return message["result"].exists() || message["error"].exists() ? 1 : 0;
  }
  static void closed(void* ctx, tenon_status status, const tenon_failure* failure) {
    static_cast<RecordingReceiver*>(ctx)->endings.add(bridge::from_abi(status, failure));
  }

  tenon_receiver abi_{sizeof(tenon_receiver), this, &take, &closed};
};

/// A Connection opens a plugin's Transport for a test, and records all that comes from it. Failures are thrown as
/// tenon::Error.
class Connection : public RecordingReceiver {
 public:
  /// `settings` is the server's entry as JSON.
  Connection(const FakeHost& host, const std::string& transport, std::string_view settings,
             size_t max_message_bytes = FakeEndpoint::default_max_message_bytes)
      : endpoint(json::View(settings)["url"].text(), max_message_bytes),
        table_(host.table<tenon_transport>(TENON_TRANSPORT_ID, transport)) {
    bridge::invoke(CallScope(patience), [&](const tenon_call* call) {
      return table_.open(table_.ctx, bridge::to_abi(settings), endpoint.abi(), abi(), &connection_, call);
    });
  }
  ~Connection() { destroy(); }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  void send(std::string_view text, Call call = CallScope(patience)) {
    const json::View view(text);
    const std::string method = view["method"].text();
    tenon_message message{sizeof(tenon_message), TENON_MESSAGE_RESPONSE, 0, bridge::to_abi(text),
                          bridge::to_abi(method)};
    if (!method.empty()) message.kind = view["id"].exists() ? TENON_MESSAGE_REQUEST : TENON_MESSAGE_NOTIFICATION;
    bridge::invoke(call, [&](const tenon_call* inner) { return table_.send(connection_, &message, abi(), inner); });
  }

  void close() {
    if (!std::exchange(closed_, true)) table_.close(connection_);
  }

  /// Closes and destroys the transport. The recordings stay.
  void destroy() {
    close();
    if (connection_) table_.destroy(std::exchange(connection_, nullptr));
  }

  FakeEndpoint endpoint;

 private:
  const tenon_transport& table_;
  void* connection_ = nullptr;
  bool closed_ = false;
};

}  // namespace tenon::sdk::testing
