#pragma once

#include "cli/completion/suggestions.hpp"

namespace tenon::cli {

/// The names that the config, the vault and the stored lists hold, under the flags and operands of
/// `context.invocation`. Not all of them start with `typed`.
Suggestions known_names(const Context& context, Values::Of wanted, const std::string& typed);

}  // namespace tenon::cli
