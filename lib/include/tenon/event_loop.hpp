// The event loop, for an application that serves many clients. Without it a Host uses threads.
#pragma once

#include <tenon/export.hpp>
#include <tenon/task.hpp>

namespace tenon {

/// Does the library's part of use_event_loop(), and returns the scheduler.
TENON_API const tenon_scheduler* prefer_tasks();

/// Has all background work in this process run on tasks from now on, and lets the caller's own code start tasks. A Host
/// may be called from tasks and threads alike. Its Handlers may then run on tasks, so they must keep the rules in
/// <tenon/task.hpp>.
inline void use_event_loop() { tasks::scheduler = prefer_tasks(); }

}  // namespace tenon
