// What the command prints and asks, and what it does on a signal.
// Nothing here cleans text. Any thread may write.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tenon/call.hpp>

#include "os/console.hpp"

namespace tenon::cli::console {

using os::Stream;
enum class Style { bold = 1, faint = 2, red = 31, yellow = 33 };

/// Call once, first. The first SIGINT or SIGTERM runs `on_interrupt` on a thread of its own, and ends
/// a Dialogue and read_all(). A second one ends the process.
void start(std::function<void()> on_interrupt);

/// Call once, last. Gives the reader of stderr a moment to take what is left.
void finish();

/// Forgets a SIGINT, and runs `on_interrupt` for the next. False after SIGTERM, which is not forgotten.
bool resume(std::function<void()> on_interrupt);

/// `text` in that style, if the stream is a terminal and NO_COLOR is not set.
std::string styled(Stream stream, Style style, std::string_view text);

/// Writes to stdout, unbuffered. Throws if that fails, unless the reader has merely left.
void print(std::string_view text);

/// Whether print() has found that nobody reads stdout any more.
bool is_stdout_closed();

/// Writes to stderr. In a process that has an event loop, it never waits for the reader.
void tell(std::string_view text);

/// Shows one line on stderr, which must be a terminal, until the next output of any kind.
void show_progress(std::string_view line);

/// Exclusive use of the terminal, for asking questions. Other dialogues and tell() wait for its end, and progress is
/// dropped.
class Dialogue {
 public:
  /// Waits for its turn, and throws if `call` ends first.
  explicit Dialogue(Call call);
  ~Dialogue();
  Dialogue(const Dialogue&) = delete;
  Dialogue& operator=(const Dialogue&) = delete;

  /// Shows `text` and reads a line. What was typed before the first question doesn't count.
  /// Gives nothing at the end of input, after a signal, and once the call is cancelled.
  std::optional<std::string> ask(std::string_view text);

  /// Like ask(), but what is typed is not shown.
  std::optional<std::string> ask_unseen(std::string_view text);

 private:
  Call call_;
  bool has_asked_ = false;
};

/// Shows `text` and asks. Only a yes that is typed after that counts.
bool confirm(std::string_view text, std::string_view question);

/// The content of a file, or of stdin for "-". Throws past `max_bytes`, naming any flag that raises it.
std::string read_all(const std::string& path, size_t max_bytes, std::string_view limit_flag = {});

}  // namespace tenon::cli::console
