#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <tenon/error.hpp>

#include "cli/plugins/subprocess.hpp"

namespace tenon::cli {
namespace {

constexpr int channel_in_child = 3;

std::vector<std::string> environment_with(const std::map<std::string, std::optional<std::string>>& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry; ++entry) {
    if (!variables.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : variables) {
    if (value) entries.push_back(name + '=' + *value);
  }
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t index = 0; index < texts.size(); ++index) pointers[index] = texts[index].data();
  return pointers;
}

/// Returns 0 or an errno.
int spawn_subprocess(int& id, Subprocess::Launch& launch, int streams, int channel) {
  std::vector<std::string> environment = environment_with(launch.variables);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_adddup2(&actions, streams, STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, streams, STDERR_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, channel, channel_in_child);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t all;
  ::sigfillset(&all);
  ::posix_spawnattr_setsigdefault(&attributes, &all);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | (launch.keeps_terminal ? 0 : POSIX_SPAWN_SETSID));
  const int failure = ::posix_spawnp(&id, launch.words.front().c_str(), &actions, &attributes,
                                     null_terminated(launch.words).data(), null_terminated(environment).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  return failure;
}

/// Keeps the last `most` bytes. Closes the descriptor at the end of its input.
void read_tail(int& descriptor, std::string& text, size_t most) {
  std::array<char, 65536> chunk{};
  const ssize_t size = ::read(descriptor, chunk.data(), chunk.size());
  if (size > 0) text.append(chunk.data(), static_cast<size_t>(size));
  if (size == 0 || (size < 0 && errno != EINTR)) ::close(std::exchange(descriptor, -1));
  if (text.size() > most) text.erase(0, text.size() - most);
}

void send_line(int descriptor, const std::string& line) {
  const std::string whole = line + '\n';
  ::send(descriptor, whole.data(), whole.size(), MSG_NOSIGNAL);  // If the other side has gone, a read will tell.
}

}  // namespace

Subprocess::Subprocess(Launch launch) : leads_group_(!launch.keeps_terminal) {
  std::signal(SIGCHLD, SIG_DFL);  // If it was inherited as ignored, no exit status would be kept.
  std::array<int, 2> channel = {-1, -1};
  std::array<int, 2> streams = {-1, -1};
  const bool is_wired = ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel.data()) == 0 &&
                        ::pipe2(streams.data(), O_CLOEXEC) == 0;
  const int failure = is_wired ? spawn_subprocess(id_, launch, streams[1], channel[1]) : errno;
  ::close(channel[1]);
  ::close(streams[1]);
  channel_ = channel[0];
  streams_ = streams[0];
  if (failure == 0) return;
  ::close(channel_);
  ::close(streams_);
  throw Error(Status::unavailable,
              fmt::format("cannot run {}: {}", launch.words.front(), std::generic_category().message(failure)),
              "check that it is installed, and on PATH")
      .at(Stage::launch);
}

Subprocess::~Subprocess() {
  // It is reaped only here, so its id cannot have gone to another process.
  ::kill(leads_group_ ? -id_ : id_, SIGKILL);
  ::waitpid(id_, nullptr, 0);
  ::close(channel_);
  ::close(streams_);
}

std::string Subprocess::own_program() { return std::filesystem::read_symlink("/proc/self/exe").string(); }

std::optional<Subprocess::Ending> Subprocess::ending() const {
  siginfo_t info{};
  ::waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOHANG | WNOWAIT);
  if (info.si_pid == 0) return std::nullopt;
  if (info.si_code == CLD_EXITED) {
    return Ending{info.si_status == 0, fmt::format("exited with status {}", info.si_status)};
  }
  const char* name = ::sigdescr_np(info.si_status);
  return Ending{false, fmt::format("crashed with signal {} ({})", info.si_status, name ? name : "unnamed")};
}

bool Subprocess::pump(Call call) {
  constexpr int patience_ms = 10;
  call.check();
  // The end of its output proves nothing: it may have closed it, or handed it to a child of its own.
  const bool has_ended = ending().has_value();
  if (has_ended && leads_group_) ::kill(-id_, SIGKILL);
  std::array<pollfd, 2> watched = {{{channel_, POLLIN, 0}, {streams_, POLLIN, 0}}};
  const int ready = ::poll(watched.data(), watched.size(), has_ended ? 0 : patience_ms);
  if (watched[0].revents != 0) read_tail(channel_, unread_, 1 << 20);
  if (watched[1].revents != 0) read_tail(streams_, output_, 4096);
  return !has_ended || ready != 0;
}

std::optional<std::string> Subprocess::read_line(Call call) {
  size_t end = 0;
  while ((end = unread_.find('\n')) == std::string::npos) {
    if (!pump(call)) return std::nullopt;
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

void Subprocess::write_line(const std::string& line) const { send_line(channel_, line); }

Subprocess::Ending Subprocess::wait(Call call) {
  while (pump(call)) {
  }
  return ending().value_or(Ending{});
}

ParentChannel::ParentChannel() : descriptor_(channel_in_child) {
  struct stat info {};
  if (::fstat(descriptor_, &info) != 0 || !S_ISSOCK(info.st_mode)) {
    throw Error(Status::invalid, "this process was not started by Tenon", "leave out --child");
  }
  ::fcntl(descriptor_, F_SETFD, FD_CLOEXEC);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void ParentChannel::write_line(const std::string& line) const { send_line(descriptor_, line); }

bool ParentChannel::await_line() const {
  for (char next = 0; ::read(descriptor_, &next, 1) == 1;) {
    if (next == '\n') return true;
  }
  return false;
}

}  // namespace tenon::cli
