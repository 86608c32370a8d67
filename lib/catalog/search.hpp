// Ranked search, by BM25F. Each server has an index of its own, so a change to one rebuilds no other.
#pragma once

#include <span>
#include <tenon/catalog.hpp>
#include <unordered_map>

namespace tenon::catalog {

/// Immutable.
class SearchIndex {
 public:
  /// `tools` must outlive this. `about` describes their server.
  SearchIndex(std::span<const Tool> tools, std::string_view about);

  /// The best come first. A tool that the query names exactly is the best of all.
  static std::vector<const Tool*> search(std::span<const SearchIndex* const> indexes, std::string_view query,
                                         size_t limit);

 private:
  struct Occurrence {
    uint32_t tool;
    float weight;
  };

  struct Postings {
    float of_server = 0;  ///< Counts for every tool.
    std::vector<Occurrence> of_tools;
  };

  const Postings* postings_of(const std::string& term) const;
  size_t count_tools_with(const std::string& term) const;
  void add_scores(const std::string& term, float rarity, std::vector<float>& scores) const;

  std::span<const Tool> tools_;
  std::unordered_map<std::string, Postings> postings_;
  std::unordered_map<std::string_view, uint32_t> by_name_;
};

}  // namespace tenon::catalog
