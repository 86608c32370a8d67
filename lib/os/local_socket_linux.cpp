#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "os/descriptors_linux.hpp"
#include "os/files.hpp"
#include "os/local_socket.hpp"
#include "os/process.hpp"

namespace tenon::os {
namespace {

constexpr std::string_view socket_extension = ".sock";

Handle new_socket() {
  Handle handle(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!handle) throw_unavailable("make a socket");
  return handle;
}

/// `use` is bind() or connect().
bool call_with_address(int (*use)(int, const sockaddr*, socklen_t), const Handle& handle, const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return use(handle.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

bool LocalSocket::send(std::string_view& bytes, Call call) const {
  while (!bytes.empty()) {
    const ssize_t count = ::send(handle_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(static_cast<size_t>(count));
    } else if (errno != EAGAIN) {
      return false;
    } else if (!await_events(handle_.number(), POLLOUT, call)) {
      call.check();
    }
  }
  return true;
}

bool LocalSocket::receive(std::string& bytes, Call call) const {
  std::array<char, 65536> chunk;
  for (;;) {
    call.check();
    const ssize_t count = ::recv(handle_.number(), chunk.data(), chunk.size(), 0);
    if (count > 0) bytes.append(chunk.data(), static_cast<size_t>(count));
    if (count >= 0 || errno != EAGAIN) return count > 0;
    await_events(handle_.number(), POLLIN, call);
  }
}

bool LocalSocket::has_room() const {
  pollfd watched{handle_.number(), POLLOUT, 0};
  return ::poll(&watched, 1, 0) > 0;
}

void LocalSocket::await_hang_up(Call call) const { await_events(handle_.number(), POLLRDHUP, call); }

void LocalSocket::hang_up() const { ::shutdown(handle_.number(), SHUT_RDWR); }

std::optional<int> LocalSocket::peer_process() const {
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool is_known = ::getsockopt(handle_.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
  return is_known && peer.uid == ::geteuid() ? std::optional(peer.pid) : std::nullopt;
}

SocketFolder::SocketFolder(Path path, std::string service) : path_(std::move(path)), service_(std::move(service)) {
  make_private_folders(path_);
  handle_ = Handle(::open(path_.c_str(), O_DIRECTORY | O_CLOEXEC));
  struct stat info {};
  if (::fstat(handle_.number(), &info) != 0) throw_unavailable("open " + to_utf8(path_));
  if (info.st_uid != ::geteuid() || (info.st_mode & static_cast<mode_t>(S_IRWXG | S_IRWXO)) != 0)
    throw Error(Status::invalid, to_utf8(path_) + " is open to other users", "Make it yours, with mode 700.");
}

std::string SocketFolder::address_of(const std::string& name) const {
  return fmt::format("/proc/self/fd/{}/{}{}", handle_.number(), name, socket_extension);
}

std::vector<std::string> SocketFolder::names() const {
  std::vector<std::string> found;
  for (const auto& entry : std::filesystem::directory_iterator(path_)) {
    if (entry.path().extension() == socket_extension) found.push_back(to_utf8(entry.path().stem()));
  }
  return found;
}

std::optional<LocalSocket> SocketFolder::connect(const std::string& name) const {
  Handle handle = new_socket();
  if (!call_with_address(::connect, handle, address_of(name))) {
    if (errno == EAGAIN) throw_unavailable("reach " + service_);
    return std::nullopt;
  }
  LocalSocket socket(std::move(handle));
  if (!socket.peer_process()) throw Error(Status::denied, service_ + "'s socket belongs to another user");
  return socket;
}

Handle SocketFolder::listen(const std::string& name) const {
  remove(name);
  Handle listener = new_socket();
  if (!call_with_address(::bind, listener, address_of(name)) ||
      ::chmod(address_of(name).c_str(), S_IRUSR | S_IWUSR) != 0 || ::listen(listener.number(), SOMAXCONN) != 0)
    throw_unavailable("listen in " + to_utf8(path_));
  return listener;
}

void SocketFolder::remove(const std::string& name) const { ::unlink(address_of(name).c_str()); }

void SocketFolder::enter() const {
  if (::fchdir(handle_.number()) != 0) throw_unavailable("enter " + to_utf8(path_));
}

Handle LocalListener::inherited() {
  Handle socket = inherited_channel();
  int listens = 0;
  socklen_t size = sizeof listens;
  if (::getsockopt(socket.number(), SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) != 0 || listens == 0) return {};
  ::listen(socket.number(), SOMAXCONN);  // again, so that peers are told this process and not its parent
  return socket;
}

LocalListener::LocalListener(Handle socket, SocketFolder folder)
    : handle_(std::move(socket)), folder_(std::move(folder)) {
  sockaddr_un address{};
  socklen_t size = sizeof address - 1;
  ::getsockname(handle_.number(), reinterpret_cast<sockaddr*>(&address), &size);
  name_ = to_utf8(to_path(address.sun_path).stem());
  file_ = Handle(::open(folder_.address_of(name_).c_str(), O_PATH | O_CLOEXEC));
}

std::optional<LocalSocket> LocalListener::accept(Call call) const {
  if (!await_events(handle_.number(), POLLIN, call)) return std::nullopt;
  Handle handle(::accept4(handle_.number(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  return handle ? std::optional(LocalSocket(std::move(handle))) : std::nullopt;
}

bool LocalListener::is_reachable() const {
  struct stat info {};
  return handle_ && ::fstat(file_.number(), &info) == 0 && info.st_nlink > 0;
}

// Nobody replaces a socket that is listened on, so its name goes first and no lock is needed.
void LocalListener::close() noexcept {
  if (is_reachable()) folder_.remove(name_);
  handle_.close();
}

}  // namespace tenon::os
