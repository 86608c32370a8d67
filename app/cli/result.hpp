// Renders a tool's result, a resource or a prompt for a person or a pipe, and saves its binary content.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tenon/error.hpp>
#include <tenon/json.hpp>

namespace tenon::cli {

/// The folder that --save writes binary content to. A server may suggest a name, but never picks the place or replaces
/// a file.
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

enum class ResultForm {
  readable,  ///< Printable text, with a line in brackets for each block that is not text.
  raw,       ///< The text exactly. The lines in brackets become notes.
  json,      ///< The result exactly. Saved files become notes.
};

struct RenderedResult {
  std::string output;            ///< For stdout.
  std::string notes;             ///< For stderr.
  std::optional<Error> unsaved;  ///< The first failure to save. It costs only its own block.
};

/// Binary content goes to `folder`, if there is one.
RenderedResult render_result(json::View result, ResultForm form, SaveFolder* folder = nullptr);

/// The same for a result of `resources/read`.
RenderedResult render_resource(json::View result, ResultForm form, SaveFolder* folder = nullptr);

/// The same for a result of `prompts/get`. The readable form indents each message under its role.
RenderedResult render_prompt(json::View result, ResultForm form, SaveFolder* folder = nullptr);

}  // namespace tenon::cli
