#pragma once

#include <string>
#include <vector>

#include "cli/completion/shell.hpp"
#include "cli/context.hpp"

namespace tenon::cli {

/// The completions for the word at the cursor.
struct Suggestions {
  enum class Kind {
    words,
    stems,  ///< Words that more is typed onto, such as `path=`.
    files,  ///< These two are the shell's to find.
    folders,
  };

  struct Word {
    std::string text;  ///< All of it, with what is typed already.
    std::string description;
  };

  Kind kind = Kind::words;
  std::vector<Word> words;
  bool path_follows_equals = false;
};

/// Replaces `context.invocation` with what the line holds so far. Starts, asks and writes nothing.
Suggestions suggest(Context& context, const TypedLine& line);

}  // namespace tenon::cli
