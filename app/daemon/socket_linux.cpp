#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <tenon/files.hpp>
#include <tenon/host.hpp>

#include "daemon/socket.hpp"

namespace tenon::daemon {
namespace {

constexpr int listener_in_child = 3;
constexpr std::string_view socket_extension = ".sock";

[[noreturn]] void fail_to(std::string_view deed, int cause = errno) {
  throw Error(Status::unavailable, fmt::format("cannot {}: {}", deed, std::generic_category().message(cause)));
}

/// False if `call` ended first. A descriptor that has failed counts as ready.
bool await_events(const Handle& handle, short events, Call call) {
  const Handle alarm(::eventfd(0, EFD_CLOEXEC));
  if (!alarm) fail_to("make an event descriptor");
  const OnCancel wake(call, [&] { ::eventfd_write(alarm.number(), 1); });
  std::array<pollfd, 2> watched{{{handle.number(), events, 0}, {alarm.number(), POLLIN, 0}}};
  while (!call.cancelled() && call.remaining() > Millis::zero()) {
    const auto timeout = static_cast<int>(std::clamp<int64_t>(call.remaining().count(), 0, INT_MAX));
    if (::poll(watched.data(), watched.size(), timeout) > 0 && watched[0].revents != 0) return true;
  }
  return false;
}

Handle new_socket() {
  Handle handle(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!handle) fail_to("make a socket");
  return handle;
}

/// `use` is bind() or connect().
bool at_address(int (*use)(int, const sockaddr*, socklen_t), const Handle& handle, const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return use(handle.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

void spawn_detached(std::vector<std::string> arguments, const Handle& listener) {
  std::string name = "tenon";
  std::vector<char*> words{name.data()};
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, listener.number(), listener_in_child);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    ::posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  ::posix_spawn_file_actions_addclosefrom_np(&actions, listener_in_child + 1);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t all;
  ::sigfillset(&all);
  ::posix_spawnattr_setsigdefault(&attributes, &all);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
  pid_t child = 0;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
  const int failure = ::posix_spawn(&child, program.c_str(), &actions, &attributes, words.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) fail_to("start the daemon", failure);
}

std::filesystem::path folder_in(const char* variable) {
  const char* value = ::secure_getenv(variable);
  return value && *value == '/' ? value : "";
}

/// Held while a socket is replaced or removed.
std::filesystem::path socket_lock() { return SocketFolder::location() / "sockets.lock"; }

Handle inherited_listener() {
  int listens = 0;
  socklen_t size = sizeof listens;
  if (::getsockopt(listener_in_child, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) != 0 || listens == 0)
    throw Error(Status::invalid, "the daemon is not started by hand",
                "Set `keep_alive: true` on a server, and use it.");
  ::fcntl(listener_in_child, F_SETFD, FD_CLOEXEC);
  ::listen(listener_in_child, SOMAXCONN);  // again, so that peers are told this process and not its parent
  return Handle(listener_in_child);
}

}  // namespace

Handle::~Handle() {
  if (number_ >= 0) ::close(number_);
}

bool Socket::send(std::string_view& bytes, Call call) const {
  while (!bytes.empty()) {
    const ssize_t count = ::send(handle_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(static_cast<size_t>(count));
    } else if (errno != EAGAIN) {
      return false;
    } else if (!await_events(handle_, POLLOUT, call)) {
      call.check();
    }
  }
  return true;
}

bool Socket::receive(std::string& bytes, Call call) const {
  std::array<char, 65536> chunk;
  for (;;) {
    call.check();
    const ssize_t count = ::recv(handle_.number(), chunk.data(), chunk.size(), 0);
    if (count > 0) bytes.append(chunk.data(), static_cast<size_t>(count));
    if (count >= 0 || errno != EAGAIN) return count > 0;
    await_events(handle_, POLLIN, call);
  }
}

bool Socket::has_room() const {
  pollfd watched{handle_.number(), POLLOUT, 0};
  return ::poll(&watched, 1, 0) > 0;
}

void Socket::await_hang_up(Call call) const { await_events(handle_, POLLRDHUP, call); }

void Socket::hang_up() const { ::shutdown(handle_.number(), SHUT_RDWR); }

std::optional<int> Socket::peer_process() const {
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool is_known = ::getsockopt(handle_.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
  return is_known && peer.uid == ::geteuid() ? std::optional(peer.pid) : std::nullopt;
}

std::filesystem::path SocketFolder::location() {
  if (const auto runtime = folder_in("XDG_RUNTIME_DIR"); !runtime.empty()) return runtime / "tenon";
  const std::filesystem::path state = folder_in("XDG_STATE_HOME");
  return (state.empty() ? folder_in("HOME") / ".local/state" : state) / "tenon/run";
}

SocketFolder::SocketFolder() {
  const std::filesystem::path path = location();
  if (path.is_relative()) throw Error(Status::invalid, "neither XDG_RUNTIME_DIR nor HOME is set");
  files::make_private_folders(path);
  handle_ = Handle(::open(path.c_str(), O_DIRECTORY | O_CLOEXEC));
  struct stat facts {};
  if (::fstat(handle_.number(), &facts) != 0) fail_to("open " + path.string());
  if (facts.st_uid != ::geteuid() || (facts.st_mode & static_cast<mode_t>(S_IRWXG | S_IRWXO)) != 0)
    throw Error(Status::invalid, path.string() + " is open to other users", "Make it yours, with mode 700.");
}

std::string SocketFolder::path_of(const std::string& name) const {
  return fmt::format("/proc/self/fd/{}/{}{}", handle_.number(), name, socket_extension);
}

std::vector<std::string> SocketFolder::names() const {
  std::vector<std::string> found;
  for (const auto& entry : std::filesystem::directory_iterator(location())) {
    if (entry.path().extension() == socket_extension) found.push_back(entry.path().stem());
  }
  return found;
}

std::optional<Socket> SocketFolder::connect(const std::string& name) const {
  Handle handle = new_socket();
  if (!at_address(::connect, handle, path_of(name))) {
    if (errno == EAGAIN) fail_to("reach the daemon");
    return std::nullopt;
  }
  Socket socket(std::move(handle));
  if (!socket.peer_process()) throw Error(Status::denied, "the daemon's socket belongs to another user");
  return socket;
}

void SocketFolder::start_unless_running(const std::string& name, std::vector<std::string> arguments, Call call) const {
  const files::Lock lock(socket_lock(), call);
  if (connect(name)) return;
  remove(name);
  const Handle listener = new_socket();
  if (!at_address(::bind, listener, path_of(name)) || ::chmod(path_of(name).c_str(), S_IRUSR | S_IWUSR) != 0 ||
      ::listen(listener.number(), SOMAXCONN) != 0)
    fail_to("listen in " + location().string());
  spawn_detached(std::move(arguments), listener);
}

void SocketFolder::remove_if_stale(const std::string& name) const {
  const files::Lock lock(socket_lock());
  if (!connect(name)) remove(name);
}

void SocketFolder::remove(const std::string& name) const { ::unlink(path_of(name).c_str()); }

Listener::Listener() : handle_(inherited_listener()) {
  sockaddr_un address{};
  socklen_t size = sizeof address - 1;
  ::getsockname(handle_.number(), reinterpret_cast<sockaddr*>(&address), &size);
  name_ = std::filesystem::path(address.sun_path).stem();
  file_ = Handle(::open(folder_.path_of(name_).c_str(), O_PATH | O_CLOEXEC));
}

std::optional<Socket> Listener::accept(Call call) const {
  if (!await_events(handle_, POLLIN, call)) return std::nullopt;
  Handle handle(::accept4(handle_.number(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  return handle ? std::optional(Socket(std::move(handle))) : std::nullopt;
}

bool Listener::is_reachable() const {
  struct stat facts {};
  return handle_ && ::fstat(file_.number(), &facts) == 0 && facts.st_nlink > 0;
}

// Nobody replaces a socket that is listened on, so its name goes first and no lock is needed.
void Listener::close() noexcept {
  if (is_reachable()) folder_.remove(name_);
  handle_ = Handle();
}

void Listener::move_in() const {
  if (::fchdir(folder_.handle_.number()) != 0) fail_to("enter " + SocketFolder::location().string());
}

const std::string& build_stamp() {
  static const std::string stamp = [] {
    struct stat program {};
    ::stat("/proc/self/exe", &program);
    return fmt::format("{} {} {}", version(), program.st_size, program.st_mtime);
  }();
  return stamp;
}

int own_process() { return ::getpid(); }

void kill_process(int id) {
  if (id > 1) ::kill(id, SIGKILL);
}

}  // namespace tenon::daemon
