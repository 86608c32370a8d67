// Private Unix sockets: all of the daemon that depends on the operating system.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <tenon/call.hpp>
#include <utility>
#include <vector>

namespace tenon::daemon {

/// Owns a file descriptor.
class Handle {
 public:
  explicit Handle(int number = -1) : number_(number) {}
  Handle(Handle&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Handle();

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }

 private:
  int number_;
};

/// One end of a connection. Both ways throw as Call::check does, and return false once the other end has gone.
class Socket {
 public:
  explicit Socket(Handle handle) : handle_(std::move(handle)) {}

  /// Takes from the front of `bytes` what it has sent.
  bool send(std::string_view& bytes, Call call) const;
  /// Appends what has come, waiting for at least a byte.
  bool receive(std::string& bytes, Call call) const;

  /// Whether a few KiB could be sent without waiting.
  bool has_room() const;
  /// Returns when the other end has gone, or `call` has ended. Reads nothing.
  void await_hang_up(Call call) const;
  void hang_up() const;

  /// Nothing if it belongs to another user.
  std::optional<int> peer_process() const;

 private:
  Handle handle_;
};

/// The folder that holds this user's sockets.
class SocketFolder {
 public:
  /// Makes it if need be. Throws if it is another user's, or open to others.
  SocketFolder();

  static std::filesystem::path location();

  std::vector<std::string> names() const;

  /// Nothing if nobody listens there. Throws if another user does.
  std::optional<Socket> connect(const std::string& name) const;

  /// Unless someone listens there, replaces the socket and starts this program on it with these arguments,
  /// apart from the terminal. It can be connected to at once.
  void start_unless_running(const std::string& name, std::vector<std::string> arguments, Call call) const;

  void remove_if_stale(const std::string& name) const;

 private:
  friend class Listener;

  void remove(const std::string& name) const;

  /// Short enough for a socket's address, however long the folder's own path is.
  std::string path_of(const std::string& name) const;

  Handle handle_;
};

/// The socket that start_unless_running() has handed to this process.
class Listener {
 public:
  /// Throws if there is none.
  Listener();
  ~Listener() { close(); }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  /// Nothing if none came before `call` ended.
  std::optional<Socket> accept(Call call) const;

  /// False once its name is gone or another's.
  bool is_reachable() const;
  void close() noexcept;

  /// So that this process holds on to no folder of its first caller.
  void move_in() const;

 private:
  Handle handle_;
  SocketFolder folder_;
  std::string name_;
  Handle file_;  ///< Keeps its inode's number from being reused.
};

/// Differs between two builds of this program.
const std::string& build_stamp();

int own_process();
void kill_process(int id);

}  // namespace tenon::daemon
