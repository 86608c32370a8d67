#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

struct sb_stemmer;

namespace tenon::catalog {

/// Turns text into what a search compares: words without case, accents or English endings, and the parts of
/// identifiers. Scripts without spaces give each character and each pair. For one thread at a time.
class Tokenizer {
 public:
  Tokenizer();

  /// Any bytes will do.
  std::vector<std::string> terms_of(std::string_view text);

 private:
  void add_word(std::u32string_view word, std::vector<std::string>& terms);
  const std::string& stem_of(std::u32string_view word);

  std::unique_ptr<sb_stemmer, void (*)(sb_stemmer*)> stemmer_;
  std::unordered_map<std::string, std::string> stems_;
};

}  // namespace tenon::catalog
