#include "base/package_files.hpp"

#include <fmt/core.h>

#include "base/files.hpp"
#include "base/strings.hpp"
#include "os/files.hpp"

namespace tenon::plugin {

void require_valid(bool holds, std::string_view otherwise) {
  if (!holds) throw Error(Status::invalid, std::string(otherwise));
}

void require_schema(json::View document, std::string_view supported) {
  const json::View schema = document["$schema"];
  if (schema.is(supported)) return;
  throw Error(Status::invalid, fmt::format("\"$schema\" must be {}, and is {}", supported,
                                           schema.exists() ? excerpt(schema.raw(), 100) : "missing"));
}

std::optional<std::string> read_package_file(const std::filesystem::path& root, const std::filesystem::path& relative) {
  constexpr size_t max_bytes = size_t{1} << 20U;
  const std::filesystem::path file = root / relative;
  std::error_code unknown;
  const std::filesystem::file_status status = std::filesystem::symlink_status(file, unknown);
  if (!std::filesystem::exists(status)) return std::nullopt;
  // Resolving costs a system call for each folder on the way, and every command reads every manifest.
  if (!std::filesystem::is_regular_file(status) || relative.has_parent_path()) {
    require_valid(files::is_within(file, root), "it leads out of the plugin's folder");
    require_valid(os::file_stamp(file).has_value(), "it is not a regular file");
  }
  std::optional<std::string> text = files::read(file, max_bytes);
  if (text && text->starts_with("\uFEFF")) text->erase(0, 3);
  return text;
}

std::vector<std::string> list_of_texts(json::View object, std::string_view key) {
  const json::View list = object[key];
  std::vector<std::string> texts = list.texts();
  if (list.exists() && (!list.is_array() || texts.size() != list.items().size())) {
    throw Error(Status::invalid, fmt::format("\"{}\" must be a list of strings", key));
  }
  return texts;
}

}  // namespace tenon::plugin
