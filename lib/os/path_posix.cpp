#include "os/path.hpp"

namespace tenon::os {

std::string to_utf8(const Path& path) { return path.string(); }

Path to_path(std::string_view utf8) { return utf8; }

std::string to_generic_utf8(const Path& path) { return path.generic_string(); }

}  // namespace tenon::os
