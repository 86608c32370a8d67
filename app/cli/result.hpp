// A tool's result, a resource or a prompt, for a person or a pipe.
#pragma once

#include <optional>
#include <string>
#include <tenon/error.hpp>
#include <tenon/json.hpp>

#include "cli/save_folder.hpp"

namespace tenon::cli {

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
