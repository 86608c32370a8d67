// Ranked search over tools, by BM25F.
#pragma once

#include <span>
#include <tenon/catalog.hpp>
#include <unordered_map>

namespace tenon::catalog {

/// A SearchIndex is an immutable index of one server's tools. Each server has its own, so a change to one server
/// rebuilds no other's index.
class SearchIndex {
 public:
  /// `tools` must outlive this. `about` describes their server.
  SearchIndex(std::span<const Tool> tools, std::string_view about);

  /// Returns up to `limit` tools, the best match first. A tool that the query names exactly ranks highest.
  static std::vector<const Tool*> search(std::span<const SearchIndex* const> indexes, std::string_view query,
                                         size_t limit);

 private:
  struct Occurrence {
    uint32_t tool;
    float weight;
  };

  struct Postings {
    /// The term's weight in the server's name and description, which counts for every tool.
    float of_server = 0;
    std::vector<Occurrence> of_tools;
  };

  const Postings* postings_of(const std::string& term) const;
  size_t count_tools_with(const std::string& term) const;
  void add_scores(const std::string& term, float idf, std::vector<float>& scores) const;

  std::span<const Tool> tools_;
  std::unordered_map<std::string, Postings> postings_;
  std::unordered_map<std::string_view, uint32_t> by_name_;
};

}  // namespace tenon::catalog
