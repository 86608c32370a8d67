#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <initializer_list>
#include <string>
#include <string_view>
#include <tenon/json/view.hpp>
#include <type_traits>

namespace tenon::json {

/// Appends `value` as JSON: a text, bool, number, nullptr, View, Object, Array, or a container of these.
template <class Value>
void append(std::string& out, const Value& value) {
  if constexpr (std::is_same_v<Value, std::nullptr_t>) {
    out += "null";
  } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
    append_quoted(out, value);
  } else if constexpr (std::is_same_v<Value, bool>) {
    out += value ? "true" : "false";
  } else if constexpr (std::is_arithmetic_v<Value>) {
    if (!std::isfinite(static_cast<double>(value))) return append(out, nullptr);
    std::array<char, 32> digits{};
    out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
  } else if constexpr (requires { value.raw(); }) {
    detail::make_room(out, value.raw().size());
    out += value.raw().empty() ? "null" : value.raw();
  } else {
    out += '[';
    for (const auto& item : value) {
      append(out, item);
      out += ',';
    }
    if (out.back() == ',') out.pop_back();
    out += ']';
  }
}

template <class Value>
std::string encode(const Value& value) {
  std::string text;
  append(text, value);
  return text;
}

namespace detail {

/// The base of Object and Array. Its text is a whole JSON container after every step.
class Container {
 public:
  std::string_view raw() const { return text_; }
  View view() const { return View(text_); }
  bool empty() const { return text_.size() == 2; }
  /// Gives up the text.
  std::string take() { return std::move(text_); }

 protected:
  explicit Container(std::string_view brackets) : text_(brackets) {}

  template <class Write>
  void extend(Write&& write) {
    const char closing = reopen();
    write(text_);
    text_ += closing;
  }

 private:
  /// Readies the text for one more part, and returns the bracket that it has taken away.
  char reopen() {
    constexpr size_t usual_size = 240;  // saves growing four times
    const char closing = text_.back();
    if (empty()) {
      text_.reserve(usual_size);
      text_.pop_back();
    } else {
      text_.back() = ',';
    }
    return closing;
  }

  std::string text_;
};

}  // namespace detail

/// A builder of a JSON object's text:
///
///     json::Object().add("name", name).add("arguments", json::View(arguments)).take()
class Object : public detail::Container {
 public:
  Object() : Container("{}") {}

  /// A missing View adds nothing.
  template <class Value>
  Object& add(std::string_view name, const Value& value) {
    if constexpr (std::is_same_v<Value, View>) {
      if (!value.exists()) return *this;
    }
    extend([&](std::string& out) {
      append_quoted(out, name);
      out += ':';
      append(out, value);
    });
    return *this;
  }

  template <class Value>
  Object& add_if(bool wanted, std::string_view name, const Value& value) {
    return wanted ? add(name, value) : *this;
  }

  /// Adds the members of `other`, but for those in `except`.
  Object& add_members(View other, std::initializer_list<std::string_view> except = {}) {
    other.each_member([&](View key, View value) {
      if (std::any_of(except.begin(), except.end(), [&](std::string_view name) { return key.is(name); })) return;
      extend([&](std::string& out) {
        detail::make_room(out, key.raw().size() + value.raw().size());
        out += key.raw();
        out += ':';
        out += value.raw();
      });
    });
    return *this;
  }

  /// Adds a member for each (name, value) of a container.
  template <class Entries>
  Object& add_each(const Entries& entries) {
    for (const auto& [name, value] : entries) add(name, value);
    return *this;
  }
};

/// A builder of a JSON array's text.
class Array : public detail::Container {
 public:
  Array() : Container("[]") {}

  template <class Value>
  Array& add(const Value& value) {
    extend([&](std::string& out) { append(out, value); });
    return *this;
  }
};

}  // namespace tenon::json
