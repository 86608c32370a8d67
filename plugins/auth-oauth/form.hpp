// Encoding and decoding of form bodies and query strings.
#pragma once

#include <string>
#include <string_view>
#include <tenon/bridge.hpp>

namespace tenon::oauth {

std::string percent_encoded(std::string_view text);

/// A Form is a list of parameters in which each name appears once. One with an empty value is not sent (RFC 6749, 3.1).
class Form {
 public:
  Form() = default;
  Form(std::initializer_list<Pairs::value_type> fields) : fields_(fields) {}

  /// The query of a URL or a request's target. Of two fields with one name the first counts.
  static Form of_query(std::string_view address);

  Form& set(std::string_view name, std::string_view value);
  Form& set_each(const Pairs& fields);
  std::string get(std::string_view name) const;
  bool has(std::string_view name) const;

  const Pairs& fields() const { return fields_; }
  std::string encoded() const;
  std::string appended_to(std::string_view url) const;

 private:
  Pairs fields_;
};

}  // namespace tenon::oauth
