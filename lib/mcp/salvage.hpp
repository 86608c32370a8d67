// Recovering JSON-RPC messages from output that is not quite JSON.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tenon::mcp {

/// The messages in `text`, each as valid JSON, or none if it can't be read that way as a whole.
///
/// Byte order marks, colour codes and NULs around a message are dropped, control characters in its strings are
/// escaped, and NaN and Infinity become null. Several messages may follow each other. A message after other text
/// is not taken: that is a log line, which may quote anything.
std::vector<std::string> salvage_messages(std::string_view text, size_t max_depth);

}  // namespace tenon::mcp
