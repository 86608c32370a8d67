#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "context.hpp"

namespace tenon::oauth {

/// Tries the addresses of a metadata document in turn, and remembers what came of each.
class MetadataSearch {
 public:
  using Keys = std::initializer_list<std::string_view>;

  MetadataSearch(const Context& context, Call call) : context_(context), call_(call) {}

  /// The first document that has one of these members, or an empty text.
  std::string first_with(Keys keys, const std::vector<std::string>& urls);
  std::string of_issuer(const std::string& issuer);

  /// Whether a document may exist that could not be had.
  bool met_fault() const { return met_fault_; }
  Error failure() const;

 private:
  /// Follows redirects to other origins too. The request has no credentials, and the document is checked all the same.
  Reply get(std::string url);
  void note(const std::string& url, const std::string& outcome);

  const Context& context_;
  Call call_;
  std::string tried_;
  bool met_fault_ = false;
  bool is_temporary_ = false;
  std::optional<Error> network_fault_;  ///< The last, whose hint may say more than any here.
};

}  // namespace tenon::oauth
