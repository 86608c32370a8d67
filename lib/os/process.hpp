// Functions that start and end other processes, and that describe this one.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "os/handle.hpp"
#include "os/path.hpp"

namespace tenon::os {

/// A Launch describes a program for spawn() to run. No shell is involved.
struct Launch {
  /// The program's name and its arguments.
  std::vector<std::string> words;
  /// Laid over this process's environment. A variable without a value is removed.
  std::map<std::string, std::optional<std::string>> variables;
  /// False: it has no terminal to ask on, and leads a group of processes of its own.
  bool keeps_terminal = false;
  /// If empty, the first word is looked for on PATH.
  Path program;
  /// If true, it gets none of the handles that this process inherited, since it may outlive this process.
  bool is_detached = false;
};

/// Starts a process with nothing on its stdin, and returns its id. Its stdout and stderr go to `output`, or nowhere if
/// that is closed. If `channel` is open, it finds that with inherited_channel(). Throws std::system_error.
/// The id stays reserved for that child until wait_for_child() has returned, or this process has ended.
int spawn(Launch launch, const Handle& output = {}, const Handle& channel = {});

/// The socket that spawn() handed to this process, or a closed handle. Call it once.
Handle inherited_channel();

/// Waits for a child to end, and returns the system's status for it. There is none if the program discards these.
std::optional<int> wait_for_child(int id);

void kill_process(int id);

int own_process_id();
Path own_program();
/// Differs between two builds of this program, even once its file has been replaced.
std::string own_program_stamp();

/// Raises this process's limit on open files towards `wanted`, and returns what it is then.
size_t allow_open_files(size_t wanted);

/// Hands freed memory back to the system. Left alone, the allocator keeps what the busiest moment took.
void release_free_memory();

/// Has all threads allocate from one heap, which release_free_memory() can shrink. It suits a program that does most of
/// its work on one thread.
void use_one_heap();

/// Allocated and not freed. Unlike the resident size, it tells a leak from fragmentation. Zero if it is not known.
size_t heap_bytes_in_use();

}  // namespace tenon::os
