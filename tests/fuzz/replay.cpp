// Stands in for libFuzzer: gives each target the files in its folder, once each.
#include <fmt/core.h>

#include <filesystem>
#include <tenon/optional.hpp>

#include "base/files.hpp"
#include "target.hpp"

int main(int argc, char** argv) {
  namespace fs = std::filesystem;
  using tenon::fuzz::require;
  require(argc == 2);
  const auto& targets = tenon::fuzz::Target::all();
  // A target with no folder fails below. This catches a folder with no target.
  require(std::distance(fs::directory_iterator(argv[1]), {}) <= std::ssize(targets));
  for (const auto& [name, check] : targets) {
    for (const fs::path& file : fs::directory_iterator(fs::path(argv[1]) / name)) {
      fmt::print(stderr, "{}/{}\n", name, file.filename().string());
      check(tenon::engaged(tenon::files::read(file, size_t{1} << 20U)));
    }
  }
}
