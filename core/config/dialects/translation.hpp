// Another product's config file, rewritten as one of Tenon's.
#pragma once

#include <map>
#include <set>

#include "config/config.hpp"
#include "config/dialects/dialect.hpp"

namespace tenon::config {

/// The file that is being translated.
struct Foreign {
  const Environment& environment;
  const Dialect& dialect;
  bool is_guess = false;
  std::filesystem::path file;
  /// Where its relative paths start. Nothing for a user's file, which serves whichever project is at hand.
  std::optional<std::filesystem::path> workspace;
  bool is_projects = false;  ///< It lies where the product keeps a project's file.
  std::map<std::string, std::string> input_defaults;
  /// Gets what can't be honoured, each with its file, line and key.
  std::vector<std::string>& notes;
  bool lies_in_a_project = false;  ///< Anywhere in one. Its servers then start beside it.

  void note(const Entry& entry, std::string_view what) const;
};

/// What a file says of servers by their names. It holds for the servers from all of that product's files.
struct ProductRules {
  /// `name` is the server's in that product.
  void apply_to(Server& server, const std::string& name) const;

  std::set<std::string> switched_off;
  std::optional<std::set<std::string>> only_these;
  std::optional<std::vector<std::string>> allowed_tools;  ///< Globs of `mcp__SERVER__TOOL` and `a2a_agent_ID`.
  std::vector<std::string> denied_tools;                  ///< Globs of `SERVER_TOOL`.
};

struct Translation {
  Node root;  ///< In Tenon's format.
  ProductRules rules;
  std::map<std::string, std::string> input_labels;
};

/// An entry that can't be read is noted and left out. Throws if the file as a whole can't be.
Translation translate(const Node& root, Foreign& from);

/// One server's keys. Throws if it can't be used.
Node translate_server(const Entry& server, const Foreign& from);

/// Nothing, with a note, if it has no counterpart.
std::optional<Node> translate_llm(const Entry& block, const Foreign& from);

/// Adds one OAuth setting of any product's to a server's `auth`. False if Tenon has no such setting.
bool translate_oauth_setting(Node& server, std::string_view loose_name, const Entry& setting, const Foreign& from);

/// Gives a client that the user registered for the product that product's callback address, which providers compare.
void add_product_callback(Node& server, const Foreign& from);

/// `text` with the dialect's variables in Tenon's syntax, and all else literal. `entry` is for a note.
std::string translate_text(std::string_view text, const Entry& entry, const Foreign& from);

/// The same, made absolute.
std::string translate_path(std::string_view text, const Entry& entry, const Foreign& from);

/// `text` with nothing in it that Tenon would expand.
std::string literal(std::string_view text);

/// The name of the secret that holds an input.
std::string input_name(std::string_view id);

/// What `glob` asks of the rest of a name that starts with `prefix`. Empty if it can match no such name.
std::vector<std::string> globs_after(std::string_view glob, std::string_view prefix);

}  // namespace tenon::config
