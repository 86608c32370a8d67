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

/// These four read a null as an empty value.
std::string as_text(const Entry& entry);
std::vector<std::string> as_texts(const Entry& entry);  ///< A single word counts as a list of one.
const std::vector<Entry>& as_map(const Entry& entry);
std::string as_word(const Entry& entry);  ///< In lower case.

/// Like as_text(), but `~` and `null` are text too.
std::string as_written(const Entry& entry);

/// Returns whether `name` can be one part of `plugin:server:tool`.
bool is_name(std::string_view name);
void require_name(std::string_view name, const Location& where, std::string_view of_what);

/// A Key is one row of a table that says how to read a map: a key's name, and the function that reads its value.
template <class Target>
struct Key {
  std::string_view name;
  void (*read)(Target&, const Entry&);
};

/// Throws for a restriction that is written in the wrong place. Ignoring it would allow what its author forbids.
[[noreturn]] void refuse_misplaced(const Entry& entry, std::string_view its_place);

/// An UnknownKey handler that throws. It is for maps of restrictions, where a typo must not go unnoticed.
[[noreturn]] void refuse_unknown(const Entry& entry, const std::string& warning);

/// An UnknownKey is called for each key that a table does not have.
using UnknownKey = std::function<void(const Entry&, std::string warning)>;

/// Returns, for each of `names`, the entry that has that key in any letter case, or null.
std::vector<const Entry*> match_keys(const std::vector<Entry>& entries, std::span<const std::string_view> names,
                                     const UnknownKey& unknown);

/// Reads the entries into `target`. It follows the table's order, so that a row can rely on those above it.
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
