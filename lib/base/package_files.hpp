// Reading the files of a plugin's folder, by the rules of Agent Plugins.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <tenon/json.hpp>
#include <vector>

namespace tenon::plugin {

/// Throws Status::invalid with the message `otherwise` unless `holds` is true.
void require_valid(bool holds, std::string_view otherwise);

/// Throws unless the "$schema" of `document` is `supported`.
void require_schema(json::View document, std::string_view supported);

/// Nothing if it is absent. Throws unless it is a regular file of up to 1 MiB that resolves inside `root`.
std::optional<std::string> read_package_file(const std::filesystem::path& root, const std::filesystem::path& relative);

/// Empty if `key` is absent.
std::vector<std::string> list_of_texts(json::View object, std::string_view key);

}  // namespace tenon::plugin
