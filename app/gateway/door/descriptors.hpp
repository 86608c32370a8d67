#pragma once

#include <cstddef>

namespace tenon::gateway {

/// Raises the process's limit on open files towards `wanted`, and returns what it is then.
size_t allow_descriptors(size_t wanted);

}  // namespace tenon::gateway
