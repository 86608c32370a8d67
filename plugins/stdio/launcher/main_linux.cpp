// Stands between a host and one server. It starts the server in a clean state, and ends it and its
// descendants when the host hangs up, even if the host was killed.
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <vector>

#include "family.hpp"
#include "protocol.hpp"

namespace tenon::stdio {
namespace {

constexpr std::chrono::seconds grace{2};
constexpr int launch_failed = 127;

struct Order {
  std::vector<char> texts;
  const char* program = nullptr;
  const char* folder = nullptr;
  std::vector<char*> argv;
  std::vector<char*> environment;
  rlim_t open_files = 0;
};

/// Takes no byte more than asked for: what follows is the server's.
bool receive(void* into, size_t size) {
  return ::recv(STDIN_FILENO, into, size, MSG_WAITALL) == static_cast<ssize_t>(size);
}

bool receive(Order& order) {
  OrderHeader header{};
  if (!receive(&header, sizeof header) || header.text_bytes == 0) return false;
  order.open_files = header.open_files;
  order.texts.resize(header.text_bytes);
  if (!receive(order.texts.data(), order.texts.size()) || order.texts.back() != '\0') return false;

  for (char* text = order.texts.data(); text <= &order.texts.back(); text += std::strlen(text) + 1) {
    if (!order.program) {
      order.program = text;
    } else if (!order.folder) {
      order.folder = text;
    } else {
      (order.argv.size() < header.argv_count ? order.argv : order.environment).push_back(text);
    }
  }
  order.argv.push_back(nullptr);
  order.environment.push_back(nullptr);
  return order.folder != nullptr;
}

void tell_host(Report report) { ::send(STDIN_FILENO, &report, sizeof report, MSG_NOSIGNAL | MSG_DONTWAIT); }

/// By system call, because the C library refuses to touch the two signals that it keeps for itself.
void reset_dispositions() {
  const struct sigaction by_default {};
  for (int signal = 1; signal < NSIG; ++signal) ::syscall(SYS_rt_sigaction, signal, &by_default, nullptr, NSIG / 8);
}

void reset_descriptors(rlim_t open_files) {
  rlimit limits{};
  ::getrlimit(RLIMIT_NOFILE, &limits);
  limits.rlim_cur = open_files;
  ::setrlimit(RLIMIT_NOFILE, &limits);
  ::closefrom(STDERR_FILENO + 1);
}

void block_only(const sigset_t& signals) { ::pthread_sigmask(SIG_SETMASK, &signals, nullptr); }

/// Returns a descriptor that yields the signals which the launcher acts on.
int watch_signals() {
  sigset_t watched{};
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGTERM}) ::sigaddset(&watched, signal);
  block_only(watched);
  return ::signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
}

int next_signal(int signals) {
  signalfd_siginfo info{};
  return ::read(signals, &info, sizeof info) > 0 ? static_cast<int>(info.ssi_signo) : 0;
}

[[noreturn]] void become_server(const Order& order, volatile Report& outcome) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  block_only({});
  const bool in_folder = ::chdir(order.folder) == 0;
  if (in_folder) ::execve(order.program, order.argv.data(), order.environment.data());
  outcome.value = errno;
  outcome.event = in_folder ? Report::Event::exec_failed : Report::Event::chdir_failed;
  ::_exit(launch_failed);
}

/// Returns the server's process id, or nothing if it did not start. The host is told either way.
std::optional<pid_t> start_server(const Order& order) {
  // Until it execs, the child of vfork shares this memory and the parent waits.
  static volatile Report outcome{Report::Event::started, 0};
  const pid_t server = ::vfork();
  if (server == 0) become_server(order, outcome);
  const Report report = server < 0 ? Report{Report::Event::exec_failed, errno} : Report{outcome.event, outcome.value};
  tell_host(report);
  if (report.event == Report::Event::started) return server;
  ::wait(nullptr);
  return std::nullopt;
}

/// Returns when the server has ended, the host has hung up, or the launcher is told to stop.
void stand_by(Family& family, int signals) {
  std::array<pollfd, 2> watched{{{STDIN_FILENO, POLLRDHUP, 0}, {signals, POLLIN, 0}}};
  while (family.reap() && !family.server_status()) {
    ::poll(watched.data(), watched.size(), -1);
    const int signal = next_signal(signals);
    if (watched[0].revents != 0 || (signal != 0 && signal != SIGCHLD)) return;
  }
}

/// Waits for the family to go, first unprompted, then after TERM, then after KILL.
void see_out(Family& family, int signals) {
  using Clock = std::chrono::steady_clock;
  for (const int signal : {0, SIGTERM, SIGKILL}) {
    const Clock::time_point deadline = Clock::now() + grace;
    for (Clock::duration left = grace; left.count() > 0; left = deadline - Clock::now()) {
      if (!family.reap()) return;
      // Again after every end, which may have left new orphans.
      if (signal != 0) family.signal_groups(signal);
      pollfd watched{signals, POLLIN, 0};
      ::poll(&watched, 1, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count()));
      next_signal(signals);
    }
  }
}

int exit_like(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  ::prctl(PR_SET_DUMPABLE, 0);  // the core file worth having is the server's
  block_only({});
  ::raise(WTERMSIG(status));
  return launch_failed;
}

int run_launcher() {
  ::setsid();
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  reset_dispositions();

  Order order;
  if (!receive(order)) {
    std::fputs("tenon-launcher is a part of Tenon's stdio plugin, and is of no use by itself.\n", stderr);
    return launch_failed;
  }
  reset_descriptors(order.open_files);
  const int signals = watch_signals();
  const std::optional<pid_t> server = start_server(order);
  if (!server) return launch_failed;
  ::close(STDOUT_FILENO);  // so that the host sees when the server closes it

  Family family(*server);
  stand_by(family, signals);
  if (const auto status = family.server_status()) tell_host({Report::Event::ended, *status});
  ::shutdown(STDIN_FILENO, SHUT_RD);  // whoever is left reads an end of file
  see_out(family, signals);
  return exit_like(family.server_status().value_or(W_EXITCODE(launch_failed, 0)));
}

}  // namespace
}  // namespace tenon::stdio

int main() { return tenon::stdio::run_launcher(); }
