#pragma once

#include <cstdint>
#include <string_view>
#include <tenon/bridge.hpp>
#include <tenon/json.hpp>

namespace tenon {

/// The headers that one request carries to prove who sends it.
struct Credentials {
  Pairs headers;
  /// Comes back in a Challenge, so that many requests that fail at once cause one renewal.
  uint64_t generation = 0;
};

/// A server's 401 or 403.
struct Challenge {
  uint64_t generation = 0;
  int http_status = 0;
  Pairs headers;
};

/// An AuthProvider supplies the credentials for one server. It is called from many threads at once, and only for
/// requests to that server's origin.
class AuthProvider {
 public:
  AuthProvider() = default;
  AuthProvider(const AuthProvider&) = delete;
  AuthProvider& operator=(const AuthProvider&) = delete;
  virtual ~AuthProvider() = default;

  virtual Credentials authorize(std::string_view method, std::string_view url, Call call) = 0;

  /// Return true for another try, or false to let the response stand. Throw Status::auth_required
  /// when only a person can help.
  virtual bool challenge(const Challenge& /*challenge*/, Call /*call*/) { return false; }

  /// <tenon/abi.h> lists the options.
  virtual void login(json::View /*options*/, Call /*call*/) {
    throw Error(Status::unsupported, "this scheme has no sign-in");
  }
  virtual void logout(Call /*call*/) { throw Error(Status::unsupported, "this scheme has no sign-in"); }

  /// For `tenon doctor`: throw if what is stored can't work. Send, start and change nothing.
  virtual void check(Call /*call*/) {}
};

}  // namespace tenon
