// Changes to parts of JSON text. Nothing is copied until a part does change.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tenon/json.hpp>
#include <utility>

namespace tenon::json {

/// A change to one JSON value: keep it, replace it or remove it. The default is to keep it.
class Edit {
 public:
  Edit() = default;

  static Edit remove() { return to({}); }
  /// `text` is JSON.
  static Edit to(std::string text) {
    Edit edit;
    edit.text_ = std::move(text);
    return edit;
  }

  bool changes() const { return text_.has_value(); }
  bool removes() const { return text_ && text_->empty(); }

  /// The value after the edit, which is missing if it is removed. It borrows from this or from `original`.
  View view(View original) const& { return text_ ? View(*text_) : original; }
  View view(View original) && = delete;

  std::string take(std::string original) && { return text_ ? std::move(*text_) : std::move(original); }

  /// This edit of `original`, followed by the one that `next(View)` makes of the outcome.
  template <class Next>
  Edit then(View original, const Next& next) && {
    if (removes()) return std::move(*this);
    Edit later = next(view(original));
    if (later.changes()) return later;
    return std::move(*this);
  }

 private:
  std::optional<std::string> text_;
};

namespace detail {

/// Collects the edited parts of an object or an array. An array's parts have no key.
class Rewriter {
 public:
  explicit Rewriter(View container) : original_(container.raw()) {}

  void add(View key, View value, const Edit& edit) {
    if (text_.empty()) {
      if (!edit.changes()) {
        unchanged_ = static_cast<size_t>(value.raw().data() - original_.data()) + value.raw().size();
        return;
      }
      make_room(text_, unchanged_);
      text_ = original_.substr(0, unchanged_);
    }
    if (edit.removes()) return;
    make_room(text_, edit.view(value).raw().size());
    if (text_.size() > 1) text_ += ',';
    if (key.exists()) text_.append(key.raw()).append(1, ':');
    text_ += edit.view(value).raw();
  }

  Edit finish() { return text_.empty() ? Edit() : Edit::to(std::move(text_ += original_.back())); }

 private:
  std::string_view original_;
  size_t unchanged_ = 1;  ///< The length of what precedes the first change.
  std::string text_;
};

}  // namespace detail

/// Applies `Edit edit(View key, View value)` to each member.
template <class EditMember>
Edit edit_members(View object, const EditMember& edit) {
  detail::Rewriter rewriter(object);
  object.each_member([&](View key, View value) { rewriter.add(key, value, edit(key, value)); });
  return rewriter.finish();
}

/// Applies `Edit edit(View item)` to each item.
template <class EditItem>
Edit edit_items(View array, const EditItem& edit) {
  detail::Rewriter rewriter(array);
  array.each_item([&](View item) { rewriter.add({}, item, edit(item)); });
  return rewriter.finish();
}

/// Adds or replaces one member. A missing View removes it.
template <class Value>
Edit set_member(View object, std::string_view name, const Value& value) {
  return Edit::to(Object().add_members(object, {name}).add(name, value).take());
}

}  // namespace tenon::json
