// Reading typed values from a tree. Errors name the key and never the value, which may be a secret.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <tenon/call.hpp>
#include <vector>

#include "config/node.hpp"

namespace tenon::config {

/// Throws "'key' must be `expected`".
[[noreturn]] void fail_expecting(const Entry& entry, std::string_view expected, std::string hint = {});

bool as_flag(const Entry& entry);
Millis as_seconds(const Entry& entry);
size_t as_count(const Entry& entry);

/// A null is empty, in these four.
std::string as_text(const Entry& entry);
std::vector<std::string> as_texts(const Entry& entry);  ///< One word stands for a list of it.
const std::vector<Entry>& as_map(const Entry& entry);
std::string as_word(const Entry& entry);  ///< In lower case.

/// Like as_text(), but `~` and `null` are text too.
std::string as_written(const Entry& entry);

/// A name that can stand on either side of the colon in `plugin:server:tool`.
bool is_name(std::string_view name);
void require_name(std::string_view name, const Location& where, std::string_view of_what);

/// One line of a table that says how to read a map.
template <class Target>
struct Key {
  std::string_view name;
  void (*read)(Target&, const Entry&);
};

/// For a key that restricts, but not here: to ignore it would allow what its author forbids.
[[noreturn]] void refuse_misplaced(const Entry& entry, std::string_view its_place);

/// An UnknownKey for maps that restrict, where a slip must not pass.
[[noreturn]] void refuse_unknown(const Entry& entry, const std::string& warning);

using UnknownKey = std::function<void(const Entry&, std::string warning)>;

/// For each of `names`, the entry that has it in any letter case, or null.
std::vector<const Entry*> match_keys(const std::vector<Entry>& entries, std::span<const std::string_view> names,
                                     const UnknownKey& unknown);

/// Reads in the table's order, so that a line can rely on those above it.
template <class Target, class Table>
void read_keys(const std::vector<Entry>& entries, const Table& table, Target& target, const UnknownKey& unknown) {
  std::vector<std::string_view> names;
  names.reserve(std::size(table));
  for (const auto& key : table) names.push_back(key.name);
  const std::vector<const Entry*> matches = match_keys(entries, names, unknown);
  for (size_t i = 0; i < matches.size(); ++i) {
    if (matches[i]) table[i].read(target, *matches[i]);
  }
}

}  // namespace tenon::config
