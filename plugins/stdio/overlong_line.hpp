#pragma once

#include <string>
#include <string_view>

namespace tenon::stdio {

/// An OverlongLine follows a message that is too long to keep, to learn which request it answers. It keeps only the
/// top-level member that it is in, and only the start of that.
class OverlongLine {
 public:
  /// Takes the line's next bytes.
  void feed(std::string_view bytes);

  size_t size() const { return size_; }

  /// The id as JSON, once the bytes so far show that it is a response. Otherwise empty.
  std::string_view answered_id() const { return is_response_ ? id_ : std::string_view(); }

 private:
  void take_outside_string(char byte);
  void keep(char byte);

  size_t size_ = 0;
  size_t depth_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  std::string member_;  ///< Without blanks, and without what is nested in it.
  std::string id_;
  bool is_response_ = false;
};

}  // namespace tenon::stdio
