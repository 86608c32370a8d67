// Each product's way to restrict servers and tools, read into ProductRules.
#pragma once

#include "imports/translation.hpp"

namespace tenon::config {

/// Reads what a file says beside its servers' entries. Throws if a rule can't be read.
void read_permissions(const Node& root, const ImportedFile& from, ProductRules& rules);

/// Reads what an entry restricts. Returns false if it restricts nothing.
bool read_entrys_limits(const Entry& server, ProductRules& rules);

/// Reads which of an entry's tools Codex prompts for.
void read_approval_modes(const Entry& server, ProductRules& rules);

}  // namespace tenon::config
