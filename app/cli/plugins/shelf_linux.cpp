#include <fcntl.h>

#include <cerrno>
#include <cstdio>

#include "cli/plugins/shelf.hpp"

namespace tenon::cli {

void exchange_folders(const std::filesystem::path& one, const std::filesystem::path& other) {
  if (::renameat2(AT_FDCWD, one.c_str(), AT_FDCWD, other.c_str(), RENAME_EXCHANGE) == 0) return;
  const std::string reason = std::generic_category().message(errno);
  throw Error(Status::internal, "cannot swap the new copy with " + other.string() + ": " + reason,
              "remove the plugin and install it again; its data is kept");
}

}  // namespace tenon::cli
