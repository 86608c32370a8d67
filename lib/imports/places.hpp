// Where a product keeps its files, for this user and this project.
#pragma once

#include "imports/dialect.hpp"

namespace tenon::config {

/// The user's files with servers, then those of the project at hand.
std::vector<std::filesystem::path> server_files_of(const Dialect& dialect, const Environment& environment);

/// The files that may restrict its servers. `project` is searched as well as the one at hand.
std::vector<std::filesystem::path> rule_files_of(const Dialect& dialect, const Environment& environment,
                                                 const std::optional<std::filesystem::path>& project);

/// Whether any product keeps the user's servers there, or would if no variable had moved them.
bool is_a_users_file(const std::filesystem::path& file, const Environment& environment);

/// The project that a file belongs to, if it lies where the product keeps a project's. A home folder is none.
std::optional<std::filesystem::path> project_of(const std::filesystem::path& file, const Dialect& dialect,
                                                const Environment& environment);

/// Also on another machine, or under another home folder.
bool lies_in_its_place(const std::filesystem::path& file, const Dialect& dialect);

}  // namespace tenon::config
