// The server that tests/fixtures builds on the official SDK, on each transport.
#pragma once

#include <Poco/Pipe.h>
#include <Poco/Process.h>

#include <cstdlib>
#include <optional>
#include <ostream>
#include <stdexcept>
#include <string>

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
  ~SdkServer() { stop(); }
  SdkServer(const SdkServer&) = delete;
  SdkServer& operator=(const SdkServer&) = delete;

  /// The members of its entry in a config. They name no transport and no revision.
  std::string settings() const {
    return url_.empty() ? std::string("command: ") + program + ", args: [" + pairing_.era + "]" : "url: '" + url_ + "'";
  }

  /// A new process at the same URL, which knows nothing of the old one's sessions.
  void restart() {
    stop();
    launch(std::to_string(std::atoi(url_.substr(url_.rfind(':') + 1).c_str())));
  }

 private:
  static constexpr const char* program = TENON_FIXTURES "/sdk-server.mjs";

  void launch(const std::string& port) {
    if (pairing_.transport == "stdio") return;
    Poco::Pipe output;
    input_ = Poco::Pipe();
    process_ = Poco::Process::launch(program, {pairing_.era, pairing_.transport, port}, &input_, &output, nullptr);
    url_.clear();
    for (char next = 0; output.readBytes(&next, 1) == 1 && next != '\n';) url_ += next;
    if (url_.empty()) throw std::runtime_error("sdk-server.mjs did not start");
  }

  void stop() {
    if (!process_) return;
    input_.close();
    process_->wait();
    process_.reset();
  }

  Pairing pairing_;
  Poco::Pipe input_;
  std::optional<Poco::ProcessHandle> process_;
  std::string url_;
};

}  // namespace tenon::testing
