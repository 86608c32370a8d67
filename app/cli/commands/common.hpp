// What several commands have in common.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "cli/arguments.hpp"
#include "cli/context.hpp"
#include "cli/result.hpp"

namespace tenon::cli {

inline constexpr Flag args_flag = {"--args", "JSON", "The arguments as one object; - reads it from stdin"};
inline constexpr Flag raw_flag = {"--raw", "", "Print the text exactly, terminal escapes included"};
inline constexpr Flag save_flag = {
    "--save", "DIR", "Write images, audio and other binary content to new files here", "", {Values::Of::folders}};
inline constexpr Flag max_input_flag = {"--max-input", "MIB", "The most to read from a file or stdin (default 64)"};

/// A list of tools, prompts or resources, both as JSON and as text.
struct Listing {
  std::string_view noun;  ///< "tools"
  json::Object json;      ///< Without `errors`.
  std::string text;       ///< Empty if nothing is offered.
};

/// The first operand, or an empty text for all servers.
std::string chosen_source(const Context& context);

/// Prints what works and reports the rest. It is a failure only if every server failed.
Exit print_listing(Context& context, Listing listing, const std::vector<Error>& errors);

/// From --args and the operands from `first` on.
Arguments given_arguments(const Context& context, size_t first);

/// From --raw and --json.
ResultForm chosen_form(const Context& context);

/// From --save. Creates the folder.
std::optional<SaveFolder> chosen_folder(const Context& context);

/// Fails if something could not be saved.
Exit print_result(const Context& context, const RenderedResult& rendered);

/// Prints that `action` is done to the first operand. With --json, it prints the member `key` as true instead.
Exit report_done(const Context& context, std::string_view action, std::string_view key);

}  // namespace tenon::cli
