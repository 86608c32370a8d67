#include "cli/save_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <tenon/base64.hpp>
#include <tenon/error.hpp>

#include "os/files.hpp"
#include "os/path.hpp"

namespace tenon::cli {
namespace {

/// Padding and line breaks may be anywhere, or missing.
std::string decode_base64(std::string text) {
  std::erase_if(text, [](char c) { return c == '=' || c == ' ' || c == '\r' || c == '\n'; });
  text.append((4 - text.size() % 4) % 4, '=');
  std::optional<std::string> bytes = from_base64(text);
  if (!bytes)
    throw Error(Status::protocol, "the server sent binary content that is not base64", "--json shows it as it came");
  return std::move(*bytes);
}

/// Neither a path, nor hidden, nor like a flag.
std::string safe_file_name(std::string_view text) {
  constexpr size_t longest = 80;
  std::string name(text.substr(text.size() - std::min(text.size(), longest)));
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
  return name.erase(0, name.find_first_not_of(".-_"));
}

std::string extension_for(std::string_view media_type) {
  const std::string_view type = media_type.substr(0, media_type.find_first_of("+; "));
  if (type == "audio/mpeg") return ".mp3";
  if (type == "text/plain") return ".txt";
  std::string_view subtype = type.substr(type.find('/') + 1);
  if (subtype.starts_with("x-")) subtype.remove_prefix(2);
  const bool is_word = !subtype.empty() && subtype.size() <= 5 &&
                       std::ranges::all_of(subtype, [](unsigned char c) { return std::isalnum(c) != 0; });
  return is_word ? fmt::format(".{}", subtype) : ".bin";
}

}  // namespace

SaveFolder::SaveFolder(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) {
    throw Error(Status::invalid, fmt::format("cannot save in `{}`: {}", os::to_utf8(folder_), error.message()),
                "give --save a folder that you can write to");
  }
}

std::filesystem::path SaveFolder::save(std::string_view suggestion, std::string_view media_type,
                                       std::string_view base64) {
  const std::string bytes = decode_base64(std::string(base64));
  suggestion = suggestion.substr(0, suggestion.find_first_of("?#"));
  const std::filesystem::path name = os::to_path(safe_file_name(suggestion.substr(suggestion.find_last_of("/\\") + 1)));
  const std::string stem = name.empty() ? "content" : os::to_utf8(name.stem());
  const std::string extension = name.has_extension() ? os::to_utf8(name.extension()) : extension_for(media_type);
  for (size_t& tries = tries_[stem + extension];;) {
    ++tries;
    std::filesystem::path path =
        folder_ / (os::to_path(tries == 1 ? stem + extension : fmt::format("{}-{}{}", stem, tries, extension)));
    const std::error_code failure = os::write_new_file(path, bytes);
    if (!failure) return path;
    if (failure != std::errc::file_exists) {
      throw Error(Status::internal, fmt::format("cannot write {}: {}", os::to_utf8(path), failure.message()),
                  "the server has done its part; check the folder's permissions and free space");
    }
  }
}

}  // namespace tenon::cli
