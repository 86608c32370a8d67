#pragma once

#include <set>
#include <tenon/roster.hpp>

#include "config/reader.hpp"
#include "imports/translation.hpp"

namespace tenon::config {

/// Hands files to a Reader in whichever format they have, and follows their `imports`.
class Importer {
 public:
  Importer(const Environment& environment, Reader& reader) : environment_(environment), reader_(reader) {}

  /// For one of Tenon's own files. Imports that lie in a project wait for finish().
  void read_own(const Node& root, const Origin& origin, bool may_trust);

  /// For a file that the user chose, which may be another product's.
  void read_chosen(Node root, Origin origin, bool may_trust);

  /// Throws if the profile is in none of the files.
  void finish();

  /// Lays the chosen profile over the user's own tree.
  void apply_profile_to(Node& root);

 private:
  struct Wanted {
    Origin origin;
    const Dialect* dialect = nullptr;  ///< Null: the file has to say.
  };

  void apply(const ProductRules& rules);
  void follow(const Node& import, const Origin& importer);
  void follow_product(const Dialect& dialect, const Node& import, const Origin& importer);
  void want(const std::filesystem::path& file, const Dialect* dialect, const Origin& importer);
  void read_import(Wanted wanted);
  Node translated(const Node& root, Origin& origin, Recognition format);
  void count_import(const std::filesystem::path& file);
  void read_rules(const std::filesystem::path& file, const Dialect& dialect);
  void skip_own_gateway(Node& root);
  std::optional<Node> read_file(const std::filesystem::path& file, const Dialect* dialect);
  std::filesystem::path identity_profile_for(const std::filesystem::path& file, const Dialect& dialect);

  const Environment& environment_;
  Reader& reader_;
  std::set<std::filesystem::path> seen_;  ///< With the files that import.
  size_t imported_files_ = 0;
  std::vector<Wanted> of_projects_;
  std::vector<ProductRules> rules_;  ///< One for each file.
  /// Each with the project that its file lies in.
  std::vector<std::pair<const Dialect*, std::optional<std::filesystem::path>>> imported_products_;
  std::map<std::string, std::string> products_names_;
  std::optional<Error> unknown_profile_;
};

/// The products that have servers for this user or this project. Throws nothing.
std::vector<FoundConfig> find_other_configs(const Environment& environment);

}  // namespace tenon::config
