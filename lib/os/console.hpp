// Access to the standard streams, the terminal and interrupts. Only a program uses this: a library leaves them to its
// host.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <system_error>
#include <tenon/call.hpp>

#include "os/path.hpp"

namespace tenon::os {

enum class Stream { in, out, err };

/// Call once, first. From then on Ctrl-C and a request to terminate are interrupts, which end every read below,
/// and a write that nobody reads fails. A second interrupt ends the process with `exit_status`.
void start_console(int exit_status);

bool is_interrupted();
/// Whether any interrupt so far was a request to terminate.
bool is_told_to_terminate();
void wait_for_interrupt();
/// Makes the next interrupt count as the first.
void forget_interrupt();

bool is_terminal(Stream stream);

/// Writes all of `text`, unbuffered. The error is std::errc::broken_pipe if the reader has left.
std::error_code write_to(Stream stream, std::string_view text);

/// Writes as much of `text` as the reader has room for, and returns how many bytes need not be offered again.
size_t write_without_waiting(Stream stream, std::string_view text);

/// From stdin. Nothing at its end, after an interrupt, or once `call` is cancelled.
std::optional<char> read_byte();
std::optional<char> read_byte(Call call);

/// Hands `file`, or else stdin, to `take` piece by piece. After an interrupt the error is std::errc::interrupted.
std::error_code read_input(const std::optional<Path>& file, const std::function<void(std::string_view)>& take);

/// Drops what has been typed and not yet read.
void discard_typed_input();

/// An EchoOff hides what the user types: while it lives, the terminal echoes only line breaks.
class EchoOff {
 public:
  EchoOff();
  /// Also drops further lines of a paste, which the shell would run.
  ~EchoOff();
  EchoOff(const EchoOff&) = delete;
  EchoOff& operator=(const EchoOff&) = delete;

 private:
  struct Mode;
  std::unique_ptr<Mode> before_;
};

}  // namespace tenon::os
