// What a command and a daemon say to each other: JSON objects, each after its length and a line break.
//
//     daemon   {build, server, profile, pid, started, busy}    a greeting
//     command  {stop: "now" | "when-done"}                     answered by hanging up, once the server has ended
//
// Those two are the same in every version. The others are only for a daemon of the command's own build:
//
//     command  {open: IDENTITY} | {method, params}             one at a time; hanging up cancels it
//              {follow: true}                                  asks for changes from now on
//     daemon   {log} | {notify, params}
//              {ask, params, question} | {withdrawn}           the command answers {question, result | error}
//              {result} | {error} | {unfit: WHY}
#pragma once

#include <filesystem>
#include <string>
#include <tenon/call.hpp>
#include <tenon/json.hpp>
#include <tenon/mutex.hpp>
#include <tenon/roster.hpp>
#include <vector>

#include "os/local_socket.hpp"

namespace tenon::daemon {

/// One end of a connection between a command and a daemon. Any thread may send. One at a time receives.
class MessageChannel {
 public:
  explicit MessageChannel(os::LocalSocket socket) : socket_(std::move(socket)) {}

  /// False if the other end has gone.
  bool send(const json::Object& message, Call call);
  /// Sends a message that may be lost: it is dropped if sending would have to wait.
  void try_send(const json::Object& message) noexcept;

  /// Nothing once the other end has gone, or has sent what is no message.
  std::optional<std::string> receive(Call call);

  const os::LocalSocket& socket() const { return socket_; }

 private:
  bool send_locked(const json::Object& message, Call call) TENON_REQUIRES(sending_);

  os::LocalSocket socket_;
  TimedMutex sending_;  ///< Only keeps messages from interleaving.
  std::string unread_;
};

json::Object encode_error(const Error& error);
Error decode_error(json::View object);

json::Object encode_log(const LogEntry& entry);
LogEntry decode_log(json::View object);

}  // namespace tenon::daemon
