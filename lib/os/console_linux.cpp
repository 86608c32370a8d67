#include <fcntl.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>

#include "os/console.hpp"
#include "os/descriptors_linux.hpp"

namespace tenon::os {
namespace {

std::atomic<bool> signalled = false;
std::atomic<bool> got_sigterm = false;
int status_after_second_signal = 0;
/// Never closed, since a thread may wait on it while the process exits.
int signal_event = -1;

void on_signal(int number) {
  const int saved = errno;
  if (number == SIGTERM) got_sigterm = true;
  if (signalled.exchange(true)) ::_exit(status_after_second_signal);
  set_event(signal_event);
  errno = saved;
}

/// False if a signal came first, or `event` was set.
bool wait_readable(int file, int event = -1) {
  std::array<pollfd, 3> watched = {{{signal_event, POLLIN, 0}, {file, POLLIN, 0}, {event, POLLIN, 0}}};
  while (::poll(watched.data(), watched.size(), -1) < 0) {
  }
  return !signalled && watched.back().revents == 0;
}

std::optional<char> read_byte_unless(int event) {
  char byte = 0;
  return wait_readable(STDIN_FILENO, event) && ::read(STDIN_FILENO, &byte, 1) == 1 ? std::optional(byte) : std::nullopt;
}

}  // namespace

void start_console(int exit_status) {
  // A standard stream that was left closed must not become some file that is opened later.
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(standard, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
  status_after_second_signal = exit_status;
  signal_event = make_event().release();
  struct sigaction action = {};
  action.sa_flags = SA_RESTART;
  action.sa_handler = on_signal;
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
  action.sa_handler = SIG_IGN;
  ::sigaction(SIGPIPE, &action, nullptr);
}

bool is_interrupted() { return signalled; }

bool is_told_to_terminate() { return got_sigterm; }

void wait_for_interrupt() { wait_readable(-1); }

void forget_interrupt() {
  reset_event(signal_event);
  signalled = false;
}

bool is_terminal(Stream stream) { return ::isatty(static_cast<int>(stream)) == 1; }

std::error_code write_to(Stream stream, std::string_view text) {
  const auto file = static_cast<int>(stream);
  while (!text.empty()) {
    const ssize_t written = ::write(file, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd writable = {file, POLLOUT, 0};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return last_error();
    }
  }
  return {};
}

// The stream is shared with other processes, so its mode must stay. Once it is ready, PIPE_BUF bytes fit.
size_t write_without_waiting(Stream stream, std::string_view text) {
  pollfd writable = {static_cast<int>(stream), POLLOUT, 0};
  size_t done = 0;
  for (; done < text.size() && ::poll(&writable, 1, 0) > 0; done += PIPE_BUF) {
    if (write_to(stream, text.substr(done, PIPE_BUF))) return text.size();
  }
  return std::min(done, text.size());
}

std::optional<char> read_byte() { return read_byte_unless(-1); }

std::optional<char> read_byte(Call call) {
  const Handle cancelled = make_event();
  const OnCancel wake(call, [&] { set_event(cancelled.number()); });
  return read_byte_unless(cancelled.number());
}

std::error_code read_input(const std::optional<Path>& file, const std::function<void(std::string_view)>& take) {
  // Opening a FIFO would otherwise block where no signal ends it.
  const Handle input(file ? ::open(file->c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK) : ::dup(STDIN_FILENO));
  if (!input) return last_error();
  std::array<char, 65536> chunk{};
  while (wait_readable(input.number())) {
    const ssize_t size = ::read(input.number(), chunk.data(), chunk.size());
    if (size == 0) return {};
    if (size < 0 && errno != EINTR && errno != EAGAIN) return last_error();
    if (size > 0) take({chunk.data(), static_cast<size_t>(size)});
  }
  return std::make_error_code(std::errc::interrupted);
}

void discard_typed_input() { ::tcflush(STDIN_FILENO, TCIFLUSH); }

struct EchoOff::Mode : termios {};

EchoOff::EchoOff() : before_(std::make_unique<Mode>()) {
  ::tcgetattr(STDIN_FILENO, before_.get());
  Mode quiet = *before_;
  quiet.c_lflag = (quiet.c_lflag & ~tcflag_t{ECHO}) | ECHONL;
  ::tcsetattr(STDIN_FILENO, TCSANOW, &quiet);
}

EchoOff::~EchoOff() { ::tcsetattr(STDIN_FILENO, TCSAFLUSH, before_.get()); }

}  // namespace tenon::os
