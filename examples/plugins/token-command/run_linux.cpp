#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "run.hpp"

namespace token_command {
namespace {

using namespace tenon;

constexpr size_t max_output_bytes = 65536;

/// A file in memory. Unlike a pipe it needs no reader, and an agent that the program leaves behind can't hold it up.
class Capture {
 public:
  Capture() : file_(::memfd_create("token-command", MFD_CLOEXEC)) {
    if (file_ < 0) throw std::system_error(errno, std::generic_category(), "memfd_create");
  }
  ~Capture() { ::close(file_); }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  int file() const { return file_; }

  std::string text() const {
    std::string text(max_output_bytes + 1, '\0');
    const ssize_t count = ::pread(file_, text.data(), text.size(), 0);
    if (count < 0) throw std::system_error(errno, std::generic_category(), "pread");
    text.resize(static_cast<size_t>(count));
    if (text.size() <= max_output_bytes) return text;
    throw Error(Status::too_large, "the token command printed more than 64 KiB", "It should print only the token.");
  }

 private:
  int file_;
};

std::vector<char*> environment_without_vault_key() {
  std::vector<char*> variables;
  for (char** variable = environ; *variable; ++variable) {
    if (!std::string_view(*variable).starts_with("TENON_VAULT_KEY")) variables.push_back(*variable);
  }
  variables.push_back(nullptr);
  return variables;
}

pid_t spawn(std::vector<std::string>& argv, const Capture& output, const Capture& errors) {
  std::vector<char*> words;
  for (std::string& word : argv) words.push_back(word.data());
  words.push_back(nullptr);
  const std::vector<char*> variables = environment_without_vault_key();

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, output.file(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, errors.file(), STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  // Many programs load code or settings from the working directory, which may be a stranger's project.
  posix_spawn_file_actions_addchdir_np(&files, "/");

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t child = 0;
  const int code = posix_spawnp(&child, words[0], &files, &attributes, words.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (code == 0) return child;
  throw Error(Status::invalid, "cannot run " + argv[0] + ": " + std::generic_category().message(code),
              "Check `argv` in the config of the token-command plugin.");
}

}  // namespace

Outcome run(std::vector<std::string> argv, Call call) {
  const Capture output;
  const Capture errors;
  const pid_t child = spawn(argv, output, errors);
  for (;;) {
    int status = -1;
    const bool ended = ::waitpid(child, &status, WNOHANG) != 0;
    try {
      Outcome so_far{status == 0, output.text(), errors.text()};
      if (ended) return so_far;
      call.sleep(Millis(5));
    } catch (...) {
      if (!ended && ::kill(-child, SIGKILL) == 0) ::waitpid(child, nullptr, 0);
      throw;
    }
  }
}

}  // namespace token_command
