// What Host::diagnose finds wrong with a set-up.
#pragma once

#include <string>
#include <tenon/error.hpp>

namespace tenon {

/// One problem that Host::diagnose has found.
struct Finding {
  enum class Severity {
    error,    ///< Something can't work, or anyone can tamper with it.
    warning,  ///< It works, or will once a person has answered a screen.
  };

  Severity severity;
  std::string subject;  ///< A server, a plugin or a file, or else "config", "plugins", "tls", "trust" or "vault".
  Error fault;          ///< The cause and what to do, with secrets masked. It has no detail.
};

struct DiagnosisOptions {
  /// True: every trusted server is started and listed, which may renew its sign-in.
  bool connect = false;
};

}  // namespace tenon
