#include "catalog/search.hpp"

#include <cmath>
#include <map>

#include "base/strings.hpp"
#include "catalog/tokenizer.hpp"

namespace tenon::catalog {
namespace {

/// A SearchField holds the BM25F parameters of one field. Its usual length is a constant and not an average, which
/// would make every index depend on all the others.
struct SearchField {
  float weight;
  float usual_terms;
};

constexpr SearchField name_field{4, 3};
constexpr SearchField description_field{1, 25};
constexpr SearchField parameter_names_field{0.5F, 4};
constexpr SearchField parameter_texts_field{0.1F, 20};
constexpr SearchField server_name_field{1, 3};
constexpr SearchField server_text_field{0.5F, 25};

constexpr float length_penalty = 0.75F;  // BM25's b
constexpr float saturation = 2;          // and its k1

template <class Add>
void weigh_terms(const std::vector<std::string>& terms, SearchField field, Add add) {
  const float relative_length = static_cast<float>(terms.size()) / field.usual_terms;
  for (const std::string& term : terms) add(term, field.weight / (1 - length_penalty * (1 - relative_length)));
}

struct ParameterWords {
  void gather(json::View schema, int depth) {
    if (depth == 0 || !schema.is_object()) return;
    gather(schema["items"], depth - 1);
    for (const char* key : {"anyOf", "oneOf", "allOf", "$defs", "definitions"}) {
      schema[key].each_item([&](json::View choice) { gather(choice, depth - 1); });
      schema[key].each_member([&](json::View, json::View named) { gather(named, depth - 1); });
    }
    schema["properties"].each_member([&](json::View name, json::View property) {
      names += name.text() + ' ';
      texts += property["description"].text() + ' ' + joined(property["enum"].texts(), " ") + ' ';
      gather(property, depth - 1);
    });
  }

  std::string names;
  std::string texts;
};

/// How often the query has each term.
std::map<std::string, float> query_terms(std::string_view query) {
  constexpr size_t longest_query = 4096;
  static constexpr auto stop_words = std::to_array<std::string_view>(
      {"a",  "an", "and", "are", "as", "at", "be", "by",   "for", "from", "how", "i",    "in",    "into",
       "is", "it", "me",  "my",  "of", "on", "or", "that", "the", "this", "to",  "what", "which", "with"});
  std::map<std::string, float> significant;
  std::map<std::string, float> others;
  for (const std::string& term : Tokenizer().terms_of(whole_characters(query, longest_query)))
    ++(contains(stop_words, term) ? others : significant)[term];
  return significant.empty() ? others : significant;
}

struct Hit {
  float score;
  size_t order;
  const Tool* tool;

  bool operator<(const Hit& other) const { return score != other.score ? score > other.score : order < other.order; }
};

/// `best` is a heap with the worst on top.
void keep_if_among_best(std::vector<Hit>& best, const Hit& hit, size_t limit) {
  if (best.size() == limit && (limit == 0 || !(hit < best.front()))) return;
  best.push_back(hit);
  std::push_heap(best.begin(), best.end());
  if (best.size() <= limit) return;
  std::pop_heap(best.begin(), best.end());
  best.pop_back();
}

}  // namespace

SearchIndex::SearchIndex(std::span<const Tool> tools, std::string_view about) : tools_(tools) {
  if (tools.empty()) return;
  Tokenizer tokenizer;
  const auto add_for_all = [&](const std::string& term, float weight) { postings_[term].of_server += weight; };
  weigh_terms(tokenizer.terms_of(tools.front().source.text()), server_name_field, add_for_all);
  weigh_terms(tokenizer.terms_of(about), server_text_field, add_for_all);

  for (uint32_t index = 0; index < tools.size(); ++index) {
    const auto add = [&](const std::string& term, float weight) {
      std::vector<Occurrence>& found = postings_[term].of_tools;
      if (found.empty() || found.back().tool != index) found.push_back({index, 0});
      found.back().weight += weight;
    };
    const Tool& tool = tools[index];
    constexpr int schema_depth = 4;
    const json::View definition(tool.definition);
    const std::string title = definition["title"].text(definition["annotations"]["title"].text());
    ParameterWords parameters;
    parameters.gather(tool.input_schema(), schema_depth);
    weigh_terms(tokenizer.terms_of(tool.name), name_field, add);
    weigh_terms(tokenizer.terms_of(title + ' ' + tool.description()), description_field, add);
    weigh_terms(tokenizer.terms_of(parameters.names), parameter_names_field, add);
    weigh_terms(tokenizer.terms_of(parameters.texts), parameter_texts_field, add);
    by_name_.emplace(tool.name, index);
    by_name_.emplace(tool.wire_name, index);
  }
}

const SearchIndex::Postings* SearchIndex::postings_of(const std::string& term) const {
  const auto found = postings_.find(term);
  return found == postings_.end() ? nullptr : &found->second;
}

size_t SearchIndex::count_tools_with(const std::string& term) const {
  const Postings* postings = postings_of(term);
  if (!postings) return 0;
  return postings->of_server > 0 ? tools_.size() : postings->of_tools.size();
}

void SearchIndex::add_scores(const std::string& term, float idf, std::vector<float>& scores) const {
  const Postings* postings = postings_of(term);
  if (!postings) return;
  const auto score_for = [&](float weight) { return idf * weight / (saturation + weight); };
  const float shared = score_for(postings->of_server);
  if (shared > 0) {
    for (float& score : scores) score += shared;
  }
  for (const auto& [tool, weight] : postings->of_tools)
    scores[tool] += score_for(postings->of_server + weight) - shared;
}

std::vector<const Tool*> SearchIndex::search(std::span<const SearchIndex* const> indexes, std::string_view query,
                                             size_t limit) {
  size_t total = 0;
  for (const SearchIndex* index : indexes) total += index->tools_.size();
  std::map<std::string, float> idf_by_term = query_terms(query);
  for (auto& [term, idf] : idf_by_term) {
    size_t with_it = 0;
    for (const SearchIndex* index : indexes) with_it += index->count_tools_with(term);
    idf *= std::log1p((static_cast<float>(total - with_it) + 0.5F) / (static_cast<float>(with_it) + 0.5F));
  }

  std::vector<Hit> best;
  std::vector<float> scores;
  size_t order = 0;
  for (const SearchIndex* index : indexes) {
    scores.assign(index->tools_.size(), 0);
    for (const auto& [term, idf] : idf_by_term) index->add_scores(term, idf, scores);
    constexpr float exact_name_bonus = 1000;
    if (const auto named = index->by_name_.find(query); named != index->by_name_.end())
      scores[named->second] += exact_name_bonus;
    for (size_t tool = 0; tool < scores.size(); ++tool) {
      if (scores[tool] > 0) keep_if_among_best(best, {scores[tool], order++, &index->tools_[tool]}, limit);
    }
  }
  std::sort_heap(best.begin(), best.end());
  std::vector<const Tool*> found;
  found.reserve(best.size());
  for (const Hit& hit : best) found.push_back(hit.tool);
  return found;
}

}  // namespace tenon::catalog
