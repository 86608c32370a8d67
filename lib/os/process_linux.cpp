#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "os/process.hpp"

namespace tenon::os {
namespace {

constexpr int channel_in_child = 3;
constexpr const char* own_program_link = "/proc/self/exe";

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

}  // namespace

int spawn(Launch launch, const Handle& output, const Handle& channel) {
  std::vector<std::string> environment = environment_with(launch.variables);
  const std::vector<char*> argv = null_terminated(launch.words);
  const std::vector<char*> envp = null_terminated(environment);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    ::posix_spawn_file_actions_adddup2(&actions, output ? output.number() : STDIN_FILENO, stream);
  if (channel) ::posix_spawn_file_actions_adddup2(&actions, channel.number(), channel_in_child);
  if (launch.is_detached) ::posix_spawn_file_actions_addclosefrom_np(&actions, channel_in_child + (channel ? 1 : 0));

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t all;
  ::sigfillset(&all);
  ::posix_spawnattr_setsigdefault(&attributes, &all);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | (launch.keeps_terminal ? 0 : POSIX_SPAWN_SETSID));

  pid_t id = 0;
  const char* program = launch.program.empty() ? argv.front() : launch.program.c_str();
  int failure = ::posix_spawnp(&id, program, &actions, &attributes, argv.data(), envp.data());
  if (failure == ENOEXEC) {
    // A script with no `#!` line, which a shell runs as its own.
    std::vector<std::string> words{"sh", "-c", R"(exec "$0" "$@")", program};
    words.insert(words.end(), launch.words.begin() + 1, launch.words.end());
    failure = ::posix_spawn(&id, "/bin/sh", &actions, &attributes, null_terminated(words).data(), envp.data());
  }
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::system_error(failure, std::generic_category());
  return id;
}

Handle inherited_channel() {
  struct stat info {};
  if (::fstat(channel_in_child, &info) != 0 || !S_ISSOCK(info.st_mode)) return {};
  ::fcntl(channel_in_child, F_SETFD, FD_CLOEXEC);
  return Handle(channel_in_child);
}

std::optional<int> wait_for_child(int id) {
  int status = 0;
  return TEMP_FAILURE_RETRY(::waitpid(id, &status, 0)) > 0 ? std::optional(status) : std::nullopt;
}

void kill_process(int id) {
  if (id > 1) ::kill(id, SIGKILL);
}

int own_process_id() { return ::getpid(); }

Path own_program() { return std::filesystem::read_symlink(own_program_link); }

std::string own_program_stamp() {
  struct stat program {};
  ::stat(own_program_link, &program);
  return fmt::format("{} {}", program.st_size, program.st_mtime);
}

// Not simply to the hard limit: servers inherit it, and some walk over every possible descriptor.
size_t allow_open_files(size_t wanted) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return wanted;
  const rlimit raised{std::clamp<rlim_t>(wanted, limit.rlim_cur, limit.rlim_max), limit.rlim_max};
  return ::setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

void release_free_memory() {
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
}

void use_one_heap() {
#ifdef __GLIBC__
  ::mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): it takes malloc's lock
#endif
}

size_t heap_bytes_in_use() {
#ifdef __GLIBC__
  const struct mallinfo2 heap = ::mallinfo2();
  return heap.uordblks + heap.hblkhd;
#else
  return 0;
#endif
}

}  // namespace tenon::os
