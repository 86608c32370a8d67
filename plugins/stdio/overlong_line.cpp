#include "overlong_line.hpp"

#include <utility>

namespace tenon::stdio {

void OverlongLine::feed(std::string_view bytes) {
  size_ += bytes.size();
  for (const char byte : bytes) {
    if (is_in_string_) {
      keep(byte);
      if (std::exchange(is_escaped_, false)) continue;
      is_escaped_ = byte == '\\';
      is_in_string_ = byte != '"';
    } else if (byte != ' ' && byte != '\t') {
      take_outside_string(byte);
    }
  }
}

void OverlongLine::take_outside_string(char byte) {
  constexpr std::string_view id_key = R"("id":)";
  if (depth_ == 1 && (byte == ',' || byte == '}')) {
    if (member_.starts_with(id_key)) id_ = member_.substr(id_key.size());
    member_.clear();
  } else {
    keep(byte);
  }
  if (byte == '"') is_in_string_ = true;
  if (byte == '{' || byte == '[') ++depth_;
  if ((byte == '}' || byte == ']') && depth_ > 0) --depth_;
  if (member_ == R"("result":)" || member_ == R"("error":)") is_response_ = true;
}

void OverlongLine::keep(char byte) {
  constexpr size_t longest_member = 64;
  if (depth_ == 1 && member_.size() < longest_member) member_ += byte;
}

}  // namespace tenon::stdio
