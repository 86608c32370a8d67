// The part of stdio and HTTP+SSE that the two transports share.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gateway/engine.hpp"
#include "gateway/sessions/client_message.hpp"

namespace tenon::gateway {

/// Serves a client whose messages all arrive on one stream, and whose replies all leave on another. It is for one
/// thread at a time. That thread never waits for a request, so answers and cancellations always get through.
class MessageStream {
 public:
  /// The text of one message or batch. It is kept until its last request is done.
  using Text = std::shared_ptr<const std::string>;

  /// `stream_client` stands for the stream itself, and tells its principal and whether it is on stdio.
  MessageStream(Engine& engine, Channel& out, std::shared_ptr<Client> stream_client)
      : engine_(engine), out_(out), stream_client_(std::move(stream_client)) {}
  /// Ends its clients, which cancels what still runs.
  ~MessageStream();
  MessageStream(const MessageStream&) = delete;
  MessageStream& operator=(const MessageStream&) = delete;

  /// `body` is what parse_message() made of `text`. Throws if it is a batch of a wrong size.
  void take(const Text& text, json::View body, const Pairs& trace = {});

  /// The client will send no more.
  void hang_up();

  /// Returns once no request is left, or `call` has ended. It may run beside the other methods.
  void wait_until_idle(Call call) { workers_.wait_until_idle(call); }

 private:
  class Incoming;
  struct Job;

  /// The client of the handshake era.
  struct Session {
    Session(std::shared_ptr<Client> opened, std::string from) : client(std::move(opened)), handshake(std::move(from)) {}

    std::shared_ptr<Client> client;
    std::string handshake;  ///< The params of its `initialize`. Empty if it has sent none.
    Client::Activity activity{*client};
  };

  void take_message(const ClientMessage& message, const std::shared_ptr<Incoming>& incoming);
  void start(const ClientMessage& message, const std::shared_ptr<Incoming>& incoming);
  bool is_stateless(const mcp::Envelope& message) const;
  void open_session(json::View params);
  std::shared_ptr<Client> stateless_client(json::View meta);
  std::shared_ptr<Client> add_client(Client::Traits traits);
  std::vector<std::shared_ptr<Client>> clients() const;

  static constexpr size_t max_capability_sets = 32;

  Engine& engine_;
  Channel& out_;
  const std::shared_ptr<Client> stream_client_;
  InFlight in_flight_;
  std::optional<Session> session_;
  std::map<std::string, std::shared_ptr<Client>> stateless_;
  std::vector<std::weak_ptr<Client>> clients_;  ///< With replaced ones, whose requests may still run.
  TaskGroup workers_;
};

}  // namespace tenon::gateway
