#pragma once

#include <tenon/abi.h>

#include <span>
#include <string_view>
#include <tenon/bridge.hpp>

namespace tenon {

/// A JSON-RPC message on its way out. Only `json` has to reach the server: the rest repeats parts
/// of it, for transports with headers.
struct Message {
  enum class Kind : uint32_t {
    request = TENON_MESSAGE_REQUEST,
    notification = TENON_MESSAGE_NOTIFICATION,
    response = TENON_MESSAGE_RESPONSE,
  };

  Kind kind = Kind::request;
  std::string_view json;  ///< Holds no line break.
  std::string_view method;
  std::string_view name;              ///< Of the tool or prompt, or the resource's URI.
  std::string_view protocol_version;  ///< Empty until one is agreed.
  bool stateless = false;             ///< MCP 2026-07-28 or later.
  Pairs params;                       ///< The arguments that the tool marks with x-mcp-header.
};

/// The sink to which a transport delivers the server's messages. Use one receiver from one thread at a time.
class Receiver {
 public:
  explicit Receiver(const tenon_receiver* abi) : abi_(abi) {}

  /// Hands on one message, which need not be valid. A reply receiver returns true once its request
  /// has been answered.
  bool deliver(std::string_view json) const { return abi_->message(abi_->ctx, bridge::to_abi(json)) != 0; }

  /// Reports that the connection has ended by itself.
  void closed(const Error& why) const {
    const tenon_failure failure = bridge::to_abi(why);
    abi_->closed(abi_->ctx, static_cast<tenon_status>(why.status), &failure);
  }

  const tenon_receiver* abi() const { return abi_; }

 private:
  const tenon_receiver* abi_;
};

/// What the host has to know about a kind of transport. <tenon/abi.h> explains each.
struct TransportTraits {
  bool per_request_stream = false;
  bool handshake_only = false;
};

/// A Transport is one connection to an MCP server. The constructor connects; the destructor joins its threads.
class Transport {
 public:
  /// Declare `traits` again in a subclass to change it.
  static constexpr TransportTraits traits{};

  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  /// Called from many threads at once. Throw Error::before_it_ran() only if the server cannot have
  /// acted on the message. `reply` matters only with per_request_stream.
  virtual void send(const Message& message, Receiver reply, Call call) = 0;

  /// Wakes every send. Called once before the destructor, and never from a receiver.
  virtual void close() noexcept = 0;
};

}  // namespace tenon
