#include "form.hpp"

#include <Poco/URI.h>

#include <algorithm>
#include <tenon/percent_encoding.hpp>

namespace tenon::oauth {
namespace {

std::string form_decoded(std::string_view text) {
  std::string spaced(text);
  std::replace(spaced.begin(), spaced.end(), '+', ' ');
  return has_stray_percent(text) ? std::string(text) : percent_decoded(spaced);
}

}  // namespace

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  Poco::URI::encode(std::string(text), "!#$&'()*+,/:;=?@[]", encoded);
  return encoded;
}

Form Form::of_query(std::string_view address) {
  address = address.substr(0, address.find('#'));
  Form form;
  for (size_t at = address.find('?'); at < address.size();) {
    const size_t end = std::min(address.find('&', at + 1), address.size());
    const std::string_view field = address.substr(at + 1, end - at - 1);
    if (const size_t equals = field.find('='); equals != std::string_view::npos) {
      form.fields_.emplace_back(form_decoded(field.substr(0, equals)), form_decoded(field.substr(equals + 1)));
    }
    at = end;
  }
  return form;
}

Form& Form::set(std::string_view name, std::string_view value) {
  std::erase_if(fields_, [&](const auto& field) { return field.first == name; });
  fields_.emplace_back(name, value);
  return *this;
}

Form& Form::set_each(const Pairs& fields) {
  for (const auto& [name, value] : fields) set(name, value);
  return *this;
}

std::string Form::get(std::string_view name) const {
  const auto found = std::find_if(fields_.begin(), fields_.end(), [&](const auto& f) { return f.first == name; });
  return found == fields_.end() ? "" : found->second;
}

bool Form::has(std::string_view name) const {
  return std::any_of(fields_.begin(), fields_.end(), [&](const auto& field) { return field.first == name; });
}

std::string Form::encoded() const {
  std::string text;
  for (const auto& [name, value] : fields_) {
    if (!value.empty()) text += (text.empty() ? "" : "&") + percent_encoded(name) + '=' + percent_encoded(value);
  }
  return text;
}

std::string Form::appended_to(std::string_view url) const {
  return std::string(url) + (url.find('?') == std::string_view::npos ? '?' : '&') + encoded();
}

}  // namespace tenon::oauth
