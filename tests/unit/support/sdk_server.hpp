// The server that tests/fixtures builds on the official SDK, on each transport.
#pragma once

#include <cstdlib>
#include <optional>
#include <ostream>
#include <string>

#include "support/listening_program.hpp"

namespace tenon::testing {

/// A transport, and an era that it has.
struct Pairing {
  std::string transport;
  std::string era;  ///< stateless or handshake

  bool is_stateless() const { return era == "stateless"; }
  friend std::ostream& operator<<(std::ostream& out, const Pairing& one) {
    return out << one.transport << '_' << one.era;
  }
};

/// Runs the server if it listens on a port. On stdio, that is the Host's job.
class SdkServer {
 public:
  explicit SdkServer(Pairing pairing) : pairing_(std::move(pairing)) { launch("0"); }

  /// The members of its entry in a config. They name no transport and no revision.
  std::string settings() const {
    return process_ ? "url: '" + process_->url() + "'"
                    : std::string("command: ") + program + ", args: [" + pairing_.era + "]";
  }

  /// A new process at the same URL, which knows nothing of the old one's sessions.
  void restart() {
    const std::string url = process_ ? process_->url() : "";
    launch(std::to_string(std::atoi(url.substr(url.rfind(':') + 1).c_str())));
  }

 private:
  static constexpr const char* program = TENON_FIXTURES "/sdk-server.mjs";

  void launch(const std::string& port) {
    if (pairing_.transport == "stdio") return;
    process_.emplace(program, std::vector{pairing_.era, pairing_.transport, port});
  }

  Pairing pairing_;
  std::optional<ListeningProgram> process_;
};

}  // namespace tenon::testing
