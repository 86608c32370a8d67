#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace tenon::cli {

/// Where binary content goes. A server may suggest a name, but never picks the place or replaces a file.
class SaveFolder {
 public:
  /// Creates the folder if need be, so that a bad one shows before the tool has run.
  explicit SaveFolder(std::filesystem::path folder);

  /// Writes a new file, named after the last part of `suggestion`, and returns its path.
  std::filesystem::path save(std::string_view suggestion, std::string_view media_type, std::string_view base64);

 private:
  std::filesystem::path folder_;
  std::map<std::string, size_t> tries_;  ///< By name, so that many of one name don't each count from 1.
};

}  // namespace tenon::cli
