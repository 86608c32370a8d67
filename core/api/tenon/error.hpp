// The one exception type that Tenon throws.
#pragma once

#include <tenon/abi.h>

#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace tenon {

/// What kind of failure it is. <tenon/abi.h> explains each.
enum class Status : tenon_status {
  cancelled = TENON_CANCELLED,
  timeout = TENON_TIMEOUT,
  unavailable = TENON_UNAVAILABLE,
  auth_required = TENON_AUTH_REQUIRED,
  denied = TENON_DENIED,
  session_lost = TENON_SESSION_LOST,
  rejected = TENON_REJECTED,
  too_large = TENON_TOO_LARGE,
  protocol = TENON_PROTOCOL,
  unsupported = TENON_UNSUPPORTED,
  internal = TENON_INTERNAL,
  invalid = TENON_INVALID,
  not_found = TENON_NOT_FOUND,
  remote = TENON_REMOTE,
  untrusted = TENON_UNTRUSTED,
};

/// The stage of a request at which it failed.
enum class Stage : int32_t {
  unknown = TENON_STAGE_UNKNOWN,
  config = TENON_STAGE_CONFIG,
  trust = TENON_STAGE_TRUST,
  launch = TENON_STAGE_LAUNCH,
  connect = TENON_STAGE_CONNECT,
  sign_in = TENON_STAGE_SIGN_IN,
  handshake = TENON_STAGE_HANDSHAKE,
  call = TENON_STAGE_CALL,
};

constexpr std::string_view to_string(Stage stage) {
  switch (stage) {
    case Stage::config: return "config";
    case Stage::trust: return "trust";
    case Stage::launch: return "launch";
    case Stage::connect: return "connect";
    case Stage::sign_in: return "sign-in";
    case Stage::handshake: return "handshake";
    default: return "call";
  }
}

/// A failure, with its cause and what to do next. Its texts may quote a server: pass them through tenon::printable
/// before they reach a terminal.
struct Error : std::exception {
  Error(Status kind, std::string cause, std::string next_step = {})
      : status(kind), message(std::move(cause)), hint(std::move(next_step)) {}

  const char* what() const noexcept override { return message.c_str(); }

  /// Sets the stage, unless code nearer to the cause has done so.
  Error at(Stage reached) && {
    if (stage == Stage::unknown) stage = reached;
    return std::move(*this);
  }

  /// Marks the request as safe to send again.
  Error before_it_ran() && {
    not_run = true;
    return std::move(*this);
  }

  Error with_detail(std::string text, int http = 0) && {
    detail = std::move(text);
    http_status = http;
    return std::move(*this);
  }

  Status status;
  Stage stage = Stage::unknown;
  std::string server;   ///< Empty when no one server is concerned.
  std::string message;  ///< The cause.
  std::string hint;     ///< What to do next.
  /// remote: the JSON-RPC error object. rejected: the response's body. auth_required: the sign-in URL.
  /// untrusted: the trust screen as text.
  std::string detail;
  int http_status = 0;
  bool not_run = false;  ///< The request certainly had no effect.
};

}  // namespace tenon
