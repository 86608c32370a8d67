// A child process that runs for one command: git, or Tenon itself. No shell is involved.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tenon/call.hpp>
#include <vector>

namespace tenon::cli {

class Subprocess {
 public:
  struct Launch {
    std::vector<std::string> words;
    /// Laid over this process's environment. A variable without a value is removed.
    std::map<std::string, std::optional<std::string>> variables;
    /// False: it has no terminal to ask on, and what it starts ends with it.
    bool keeps_terminal = false;
  };

  struct Ending {
    bool is_success = false;
    std::string text;  ///< Such as "exited with status 3".
  };

  explicit Subprocess(Launch launch);
  /// Ends it, if it still runs.
  ~Subprocess();
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;

  static std::string own_program();

  /// The next line from its ParentChannel, or nothing once it has ended. Throws as Call::check does.
  std::optional<std::string> read_line(Call call);
  void write_line(const std::string& line) const;

  /// Throws as Call::check does.
  Ending wait(Call call);

  /// The last few KiB of its stdout and stderr.
  const std::string& output() const { return output_; }

 private:
  std::optional<Ending> ending() const;
  /// Takes in what it has written. False once it has ended and nothing is left.
  bool pump(Call call);

  int id_ = -1;
  bool leads_group_;
  int channel_ = -1;
  int streams_ = -1;
  std::string unread_;
  std::string output_;
};

/// The child's end of a line that is apart from its standard streams. The child ends with its parent.
class ParentChannel {
 public:
  /// Throws unless this process is a Subprocess.
  ParentChannel();

  void write_line(const std::string& line) const;
  /// False if the parent has gone.
  bool await_line() const;

 private:
  int descriptor_;
};

}  // namespace tenon::cli
