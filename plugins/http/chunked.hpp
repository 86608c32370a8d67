#pragma once

#include <string_view>

namespace tenon::http {

/// Whether `input`, the start of a chunked body, has to grow before Beast may see it. Once Beast 1.74 has read "0\r\n"
/// there, it asserts that the next input holds a whole empty body.
inline bool is_part_of_empty_chunked_body(std::string_view input) {
  return input.starts_with('0') && input.size() < std::string_view("0\r\n\r\n").size();
}

}  // namespace tenon::http
