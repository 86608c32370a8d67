#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "family.hpp"

namespace tenon::stdio {
namespace {

std::vector<pid_t> groups_of_children() {
  std::vector<pid_t> groups;
  std::FILE* children = std::fopen("/proc/thread-self/children", "re");
  if (!children) return groups;
  for (pid_t child = 0; std::fscanf(children, "%d", &child) == 1;) {
    if (const pid_t group = ::getpgid(child); group > 1 && group != ::getpgrp()) groups.push_back(group);
  }
  std::fclose(children);
  return groups;
}

}  // namespace

bool Family::reap() {
  int status = 0;
  pid_t ended = 0;
  while ((ended = ::waitpid(-1, &status, WNOHANG)) > 0) {
    if (ended == server_ && !server_status_) server_status_ = status;
  }
  if (server_group_ && ::kill(-*server_group_, 0) != 0) server_group_.reset();
  return ended == 0;
}

void Family::signal_groups(int signal) {
  std::vector<pid_t> groups = groups_of_children();
  if (server_group_) groups.push_back(*server_group_);
  for (const pid_t group : groups) {
    // Many programs take a second TERM as an order to skip their clean-up.
    if (signal == SIGTERM) {
      if (std::find(warned_groups_.begin(), warned_groups_.end(), group) != warned_groups_.end()) continue;
      warned_groups_.push_back(group);
    }
    ::kill(-group, signal);
  }
}

}  // namespace tenon::stdio
