#pragma once

#include <tenon/services/scheduler.h>

namespace tenon::tasks {

/// The scheduler service. Its event loop starts with the first task.
const tenon_scheduler* service();

}  // namespace tenon::tasks
