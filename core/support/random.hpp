#pragma once

#include <string>

namespace tenon {

/// That many unpredictable bytes, as hex digits.
std::string random_hex(size_t bytes);

}  // namespace tenon
