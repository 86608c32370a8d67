// Another product's config file, rewritten as one of Tenon's.
#pragma once

#include <map>
#include <set>

#include "config/config.hpp"
#include "imports/dialect.hpp"
#include "imports/product_rules.hpp"

namespace tenon::config {

/// The file that is being translated.
struct ImportedFile {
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

struct Translation {
  Node root;  ///< In Tenon's format.
  ProductRules rules;
  std::map<std::string, std::string> input_labels;
  std::map<std::string, std::string> products_names;  ///< Of the servers that have another in Tenon.
};

/// An entry that can't be read is noted and left out. Throws if the file as a whole can't be.
Translation translate(const Node& root, ImportedFile& from);

/// One server's keys. Throws if it can't be used.
Node translate_server(const Entry& server, const ImportedFile& from);

/// Nothing, with a note, if it has no counterpart.
std::optional<Node> translate_llm(const Entry& block, const ImportedFile& from);

/// Adds one OAuth setting of any product's to a server's `auth`. False if Tenon has no such setting.
bool translate_oauth_setting(Node& server, std::string_view loose_name, const Entry& setting, const ImportedFile& from);

/// Gives a client that the user registered for the product that product's callback address, which providers compare.
void add_product_callback(Node& server, const ImportedFile& from);

/// `text` with the dialect's variables in Tenon's syntax, and all else literal. `entry` is for a note.
std::string translate_text(std::string_view text, const Entry& entry, const ImportedFile& from);

/// The same, made absolute.
std::string translate_path(std::string_view text, const Entry& entry, const ImportedFile& from);

/// `text` with nothing in it that Tenon would expand.
std::string literal(std::string_view text);

/// The name of the secret that holds an input.
std::string input_name(std::string_view id);

/// With the variables that can be read now. One that needs the vault or a file leaves all of `text` as it is.
std::string expand_plain_variables(const std::string& text, const std::filesystem::path& file,
                                   const Environment& environment);

/// Whether it is the entry by which a product reaches Tenon. To import that would make Tenon start itself without end.
bool is_tenons_gateway(const Server& server);

}  // namespace tenon::config
