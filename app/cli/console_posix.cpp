#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <system_error>
#include <tenon/error.hpp>
#include <thread>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/layout.hpp"

namespace tenon::cli::console {
namespace {

std::atomic<bool> signalled = false;
std::atomic<bool> told_to_end = false;
/// Drained only by resume(): once a signal has come, it wakes everyone who polls it.
std::array<int, 2> signal_pipe = {-1, -1};

std::mutex reaction_mutex;
std::function<void()> reaction;
std::atomic<bool> has_reacted = false;

std::mutex output_mutex;
bool progress_showing = false;
std::atomic<bool> stdout_closed = false;
bool asking = false;
std::condition_variable dialogue_ended;
std::string held_back;  ///< What other threads had to tell while a question was open.

std::string reason(int code) { return std::generic_category().message(code); }

void on_signal(int number) {
  const int saved = errno;
  if (number == SIGTERM) told_to_end = true;
  if (signalled.exchange(true) || ::write(signal_pipe[1], "!", 1) < 0) ::_exit(static_cast<int>(Exit::interrupted));
  errno = saved;
}

/// False if a signal came first, or `alarm` became readable.
bool wait_readable(int file, int alarm = -1) {
  std::array<pollfd, 3> watched = {{{signal_pipe[0], POLLIN, 0}, {file, POLLIN, 0}, {alarm, POLLIN, 0}}};
  while (::poll(watched.data(), watched.size(), -1) < 0) {
  }
  return !signalled && watched.back().revents == 0;
}

std::array<int, 2> open_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw Error(Status::internal, "cannot create a pipe: " + reason(errno));
  return ends;
}

struct CloseFile {
  void operator()(const int* file) const { ::close(*file); }
};
using FileCloser = std::unique_ptr<const int, CloseFile>;

/// Returns 0 or an errno.
int write_fully(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(file, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd writable = {file, POLLOUT, 0};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

/// The caller holds output_mutex.
void write_stderr(std::string_view text) {
  if (std::exchange(progress_showing, false)) write_fully(STDERR_FILENO, "\r\x1b[K");
  write_fully(STDERR_FILENO, text);
}

/// A terminal drops what is typed past this many bytes of a line.
constexpr size_t longest_typed_line = 4095;

/// Up to the end of the line, which is left out. Nothing if the line never ends.
std::optional<std::string> read_typed_line(Call call) {
  const std::array<int, 2> alarm = open_pipe();
  const FileCloser reading_end(&alarm.front());
  const FileCloser writing_end(&alarm.back());
  const OnCancel wake(call, [&] { write_fully(alarm.back(), "!"); });
  std::string line;
  for (char next = 0; wait_readable(STDIN_FILENO, alarm.front()) && ::read(STDIN_FILENO, &next, 1) == 1;) {
    if (next == '\n' || next == '\r') return line;
    if (line.size() < longest_typed_line) line += next;
  }
  ::tcflush(STDIN_FILENO, TCIFLUSH);  // Half an answer must not reach the shell.
  write_fully(STDERR_FILENO, "\n");
  return std::nullopt;
}

/// While it lives, the terminal echoes only line breaks.
class EchoOff {
 public:
  EchoOff() {
    ::tcgetattr(STDIN_FILENO, &before_);
    termios quiet = before_;
    quiet.c_lflag = (quiet.c_lflag & ~tcflag_t{ECHO}) | ECHONL;
    ::tcsetattr(STDIN_FILENO, TCSANOW, &quiet);
  }
  /// Also drops further lines of a paste, which the shell would run.
  ~EchoOff() { ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &before_); }
  EchoOff(const EchoOff&) = delete;
  EchoOff& operator=(const EchoOff&) = delete;

 private:
  termios before_ = {};
};

void watch_for_signal() {
  has_reacted = false;
  std::thread([] {
    wait_readable(-1);
    std::unique_lock lock(reaction_mutex);
    const std::function<void()> react = reaction;
    has_reacted = true;
    lock.unlock();
    react();
  }).detach();
}

}  // namespace

void start(std::function<void()> on_interrupt) {
  // A standard stream that was left closed must not become some file that is opened later.
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(standard, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
  signal_pipe = open_pipe();
  struct sigaction action = {};
  action.sa_flags = SA_RESTART;
  action.sa_handler = on_signal;
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
  action.sa_handler = SIG_IGN;
  ::sigaction(SIGPIPE, &action, nullptr);
  reaction = std::move(on_interrupt);
  watch_for_signal();
}

bool resume(std::function<void()> on_interrupt) {
  const bool was_signalled = signalled;
  while (was_signalled && !has_reacted) std::this_thread::yield();  // or the new reaction would get the old signal
  const std::lock_guard lock(reaction_mutex);
  if (told_to_end) return false;
  reaction = std::move(on_interrupt);
  if (!was_signalled) return true;
  char mark = 0;
  if (::read(signal_pipe[0], &mark, 1) != 1) return false;
  signalled = false;
  watch_for_signal();
  return true;
}

std::optional<char> read_byte() {
  char byte = 0;
  return wait_readable(STDIN_FILENO) && ::read(STDIN_FILENO, &byte, 1) == 1 ? std::optional(byte) : std::nullopt;
}

bool interrupted() { return signalled; }

bool is_terminal(Stream stream) { return ::isatty(static_cast<int>(stream)) == 1; }

std::string styled(Stream stream, Style style, std::string_view text) {
  if (!is_terminal(stream) || !variable("NO_COLOR").empty() || variable("TERM") == "dumb") return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), text);
}

void print(std::string_view text) {
  tell({});
  const int failure = write_fully(STDOUT_FILENO, text);
  if (failure == EPIPE) stdout_closed = true;
  if (failure != 0 && failure != EPIPE) {
    throw Error(Status::internal, "cannot write to stdout: " + reason(failure), "check where the output is sent");
  }
}

bool reader_left() { return stdout_closed; }

void tell(std::string_view text) {
  constexpr size_t most_held_back = 1 << 20;
  const std::lock_guard lock(output_mutex);
  if (!asking) return write_stderr(text);
  if (held_back.size() < most_held_back) held_back += text;
}

void show_progress(std::string_view line) {
  const std::lock_guard lock(output_mutex);
  if (asking) return;
  // With wrapping off, a long line stays one row and can be erased.
  write_stderr(fmt::format("\x1b[?7l{}\x1b[?7h", line));
  progress_showing = true;
}

Dialogue::Dialogue(Call call) : call_(call) {
  call.wait(output_mutex, dialogue_ended, [] { return !std::exchange(asking, true); });
}

Dialogue::~Dialogue() {
  const std::lock_guard lock(output_mutex);
  asking = false;
  write_stderr(std::exchange(held_back, {}));
  dialogue_ended.notify_all();
}

std::optional<std::string> Dialogue::ask(std::string_view text) {
  while (!signalled && !call_.cancelled()) {
    {
      const std::lock_guard lock(output_mutex);
      const size_t last_line = text.rfind('\n') + 1;
      write_stderr(text.substr(0, last_line));
      if (!std::exchange(has_asked_, true)) ::tcflush(STDIN_FILENO, TCIFLUSH);
      write_stderr(text.substr(last_line));
    }
    std::optional<std::string> line = read_typed_line(call_);
    if (!line || line->size() < longest_typed_line) return line;
    text = "That is more than a terminal takes on one line.\n> ";
  }
  return std::nullopt;
}

std::optional<std::string> Dialogue::ask_unseen(std::string_view text) {
  const EchoOff unseen;
  return ask(text);
}

bool confirm(std::string_view text, std::string_view question) {
  const CallScope unlimited;
  const std::string line = Dialogue(unlimited).ask(fmt::format("{}{} [y/N] ", text, question)).value_or("");
  const std::string answer = lowered(trimmed(line));
  return answer == "y" || answer == "yes";
}

std::string read_all(const std::string& path, size_t max_bytes, std::string_view limit_flag) {
  const std::string name = path == "-" ? "stdin" : path;
  const auto unreadable = [&](int code) {
    return Error(Status::invalid, fmt::format("cannot read {}: {}", name, reason(code)), "name a readable file");
  };
  // Opening a FIFO would otherwise block where no signal ends it.
  const int file = path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) throw unreadable(errno);
  const FileCloser closer(&file);

  std::string content;
  std::array<char, 65536> chunk{};
  while (wait_readable(file)) {
    const ssize_t size = ::read(file, chunk.data(), chunk.size());
    if (size == 0) return content;
    if (size < 0 && errno != EINTR && errno != EAGAIN) throw unreadable(errno);
    if (size > 0) content.append(chunk.data(), static_cast<size_t>(size));
    if (content.size() > max_bytes) {
      const std::string message = fmt::format("{} is larger than {} bytes", name, max_bytes);
      if (limit_flag.empty()) throw Error(Status::invalid, message, "check what is sent there");
      throw Error(Status::invalid, fmt::format("{} ({})", message, limit_flag), "send less, or raise the limit");
    }
  }
  throw Error(Status::cancelled, "interrupted");
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): Tenon never changes its environment.
  return value ? value : "";
}

std::map<std::string, std::string> variables() {
  std::map<std::string, std::string> all;
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string_view::npos) all.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return all;
}

}  // namespace tenon::cli::console
