#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tenon {

/// As 64 hex digits.
std::string sha256(std::string_view bytes);
std::string sha256_of_file(const std::filesystem::path& file);

}  // namespace tenon
