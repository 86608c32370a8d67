#include "cli/console.hpp"

#include <fmt/core.h>

#include <atomic>
#include <condition_variable>
#include <system_error>
#include <tenon/error.hpp>
#include <tenon/files.hpp>
#include <tenon/mutex.hpp>
#include <thread>
#include <utility>

#include "cli/command.hpp"
#include "cli/layout.hpp"
#include "cli/stderr_backlog.hpp"
#include "os/environment.hpp"

namespace tenon::cli::console {
namespace {

Mutex interrupt_mutex;
// Never destroyed, since a signal may come while the program exits.
std::function<void()>& interrupt_handler TENON_GUARDED_BY(interrupt_mutex) = *new std::function<void()>;
std::atomic<bool> has_handled_interrupt = false;

Mutex output_mutex;
bool progress_showing TENON_GUARDED_BY(output_mutex) = false;
std::atomic<bool> stdout_closed = false;
bool asking TENON_GUARDED_BY(output_mutex) = false;
std::condition_variable dialogue_ended;
std::string held_back TENON_GUARDED_BY(output_mutex);  ///< What other threads had to tell while a question was open.

void write_stderr(std::string_view text) TENON_REQUIRES(output_mutex) {
  // With an event loop, all its tasks would wait for the reader too.
  if (tasks::scheduler) return StderrBacklog::instance().write(text);
  if (std::exchange(progress_showing, false)) os::write_to(Stream::err, "\r\x1b[K");
  os::write_to(Stream::err, text);
}

/// A terminal drops what is typed past this many bytes of a line.
constexpr size_t longest_typed_line = 4095;

/// Up to the end of the line, which is left out. Nothing if the line never ends.
std::optional<std::string> read_typed_line(Call call) {
  std::string line;
  for (;;) {
    const std::optional<char> next = os::read_byte(call);
    if (!next) break;
    if (next == '\n' || next == '\r') return line;
    if (line.size() < longest_typed_line) line += *next;
  }
  os::discard_typed_input();  // Half an answer must not reach the shell.
  os::write_to(Stream::err, "\n");
  return std::nullopt;
}

void watch_for_signal() {
  has_handled_interrupt = false;
  std::thread([] {
    os::wait_for_interrupt();
    UniqueLock lock(interrupt_mutex);
    const std::function<void()> handler = interrupt_handler;
    has_handled_interrupt = true;
    lock.unlock();
    handler();
  }).detach();
}

}  // namespace

void start(std::function<void()> on_interrupt) {
  os::start_console(static_cast<int>(Exit::interrupted));
  files::interrupt_lock_waits_when(os::is_interrupted);
  const MutexLock lock(interrupt_mutex);
  interrupt_handler = std::move(on_interrupt);
  watch_for_signal();
}

void finish() { StderrBacklog::instance().flush(CallScope(std::chrono::seconds(1))); }

bool resume(std::function<void()> on_interrupt) {
  const bool was_signalled = os::is_interrupted();
  while (was_signalled && !has_handled_interrupt)
    std::this_thread::yield();  // or the new handler would get the old signal
  const MutexLock lock(interrupt_mutex);
  if (os::is_told_to_terminate()) return false;
  interrupt_handler = std::move(on_interrupt);
  if (!was_signalled) return true;
  os::forget_interrupt();
  watch_for_signal();
  return true;
}

std::string styled(Stream stream, Style style, std::string_view text) {
  if (!os::is_terminal(stream) || !os::variable("NO_COLOR").empty() || os::variable("TERM") == "dumb")
    return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), text);
}

void print(std::string_view text) {
  tell({});
  const std::error_code failure = os::write_to(Stream::out, text);
  if (failure == std::errc::broken_pipe) {
    stdout_closed = true;
  } else if (failure) {
    throw Error(Status::internal, "cannot write to stdout: " + failure.message(), "check where the output is sent");
  }
}

bool is_stdout_closed() { return stdout_closed; }

void tell(std::string_view text) {
  constexpr size_t most_held_back = 1 << 20;
  const MutexLock lock(output_mutex);
  if (!asking) return write_stderr(text);
  if (held_back.size() < most_held_back) held_back += text;
}

void show_progress(std::string_view line) {
  const MutexLock lock(output_mutex);
  if (asking) return;
  // With wrapping off, a long line stays one row and can be erased.
  write_stderr(fmt::format("\x1b[?7l{}\x1b[?7h", line));
  progress_showing = true;
}

Dialogue::Dialogue(Call call) : call_(call) {
  wait_until(call, output_mutex, dialogue_ended,
             []() TENON_REQUIRES(output_mutex) { return !std::exchange(asking, true); });
}

Dialogue::~Dialogue() {
  const MutexLock lock(output_mutex);
  asking = false;
  write_stderr(std::exchange(held_back, {}));
  dialogue_ended.notify_all();
}

std::optional<std::string> Dialogue::ask(std::string_view text) {
  while (!os::is_interrupted() && !call_.cancelled()) {
    {
      const MutexLock lock(output_mutex);
      const size_t last_line = text.rfind('\n') + 1;
      write_stderr(text.substr(0, last_line));
      if (!std::exchange(has_asked_, true)) os::discard_typed_input();
      write_stderr(text.substr(last_line));
    }
    std::optional<std::string> line = read_typed_line(call_);
    if (!line || line->size() < longest_typed_line) return line;
    text = "That is more than a terminal takes on one line.\n> ";
  }
  return std::nullopt;
}

std::optional<std::string> Dialogue::ask_unseen(std::string_view text) {
  const os::EchoOff unseen;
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
  const auto file = path == "-" ? std::nullopt : std::optional(os::to_path(path));
  std::string content;
  const std::error_code failure = os::read_input(file, [&](std::string_view piece) {
    content += piece;
    if (content.size() <= max_bytes) return;
    const std::string message = fmt::format("{} is larger than {} bytes", name, max_bytes);
    if (limit_flag.empty()) throw Error(Status::invalid, message, "check what is sent there");
    throw Error(Status::invalid, fmt::format("{} ({})", message, limit_flag), "send less, or raise the limit");
  });
  if (failure == std::errc::interrupted) throw Error(Status::cancelled, "interrupted");
  if (failure)
    throw Error(Status::invalid, fmt::format("cannot read {}: {}", name, failure.message()), "name a readable file");
  return content;
}

}  // namespace tenon::cli::console
