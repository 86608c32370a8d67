// Hashes and unguessable names.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <tenon/export.hpp>

namespace tenon {

/// Returns the SHA-256 hash, as 64 hex digits.
TENON_API std::string sha256(std::string_view bytes);
TENON_API std::string sha256_of_file(const std::filesystem::path& file);

/// That many unpredictable bytes, as hex digits.
TENON_API std::string random_hex(size_t bytes);

}  // namespace tenon
