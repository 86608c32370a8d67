// Searches in JSON text that look at 16 bytes at a time where the compiler has vectors.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tenon::json::detail {

// Each test takes a byte or a vector of bytes.
inline constexpr auto is_quote = [](auto c) { return c == '"'; };
inline constexpr auto is_backslash = [](auto c) { return c == '\\'; };
inline constexpr auto needs_escape = [](auto c) { return c < ' ' || c == '"' || c == '\\'; };

inline bool is_blank(char c) { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t'); }

#if defined(__GNUC__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
inline constexpr size_t block_size = 16;

/// The index of the first byte in a block that passes `test`, or `block_size`.
template <class Test>
[[gnu::always_inline]] inline size_t first_in_block(const char* block, Test test) {
  using Bytes [[gnu::vector_size(block_size)]] = unsigned char;
  Bytes bytes;
  std::memcpy(&bytes, block, block_size);
#ifdef __SSE2__
  using Chars [[gnu::vector_size(block_size)]] = char;
  const auto bits = static_cast<unsigned>(__builtin_ia32_pmovmskb128(reinterpret_cast<Chars>(test(bytes))));
  return bits == 0 ? block_size : static_cast<unsigned>(std::countr_zero(bits));
#else
  const auto [low, high] = std::bit_cast<std::array<uint64_t, 2> >(test(bytes));
  return static_cast<size_t>(low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8;
#endif
}
#else
inline constexpr size_t block_size = 1;

template <class Test>
size_t first_in_block(const char* block, Test test) {
  return test(static_cast<unsigned char>(*block)) ? 0 : 1;
}
#endif

/// The first byte from `at` on that passes `test`, or `end`.
template <class Test>
[[gnu::always_inline]] inline const char* find_byte(const char* at, const char* end, Test test) {
  for (; static_cast<size_t>(end - at) >= block_size; at += block_size) {
    if (const size_t index = first_in_block(at, test); index != block_size) return at + index;
  }
  while (at != end && !test(static_cast<unsigned char>(*at))) ++at;
  return at;
}

/// The length of the start of `text` in which no byte passes `test`.
template <class Test>
size_t length_before(std::string_view text, Test test) {
  return static_cast<size_t>(find_byte(text.data(), text.data() + text.size(), test) - text.data());
}

/// What follows the string that `opening` starts, or `end`. It suits a string that is long or has escaped quotes.
[[gnu::noinline]] inline const char* skip_any_string(const char* opening, const char* end) {
  for (const char* at = opening + 1;; ++at) {
    at = static_cast<const char*>(std::memchr(at, '"', static_cast<size_t>(end - at)));
    if (!at) return end;
    const char* backslashes = at;
    while (backslashes[-1] == '\\') --backslashes;
    if ((at - backslashes) % 2 == 0) return at + 1;
  }
}

/// The same, but quicker for the usual short string.
[[gnu::always_inline]] inline const char* skip_string(const char* opening, const char* end) {
  constexpr size_t short_length = 48;
  const char* at = opening + 1;
  for (size_t seen = 0; seen < short_length && static_cast<size_t>(end - at) >= block_size; seen += block_size) {
    const size_t index = first_in_block(at, is_quote);
    at += index;
    if (index == block_size) continue;
    if (at[-1] != '\\') return at + 1;
    break;
  }
  return skip_any_string(opening, end);
}

/// What follows the object or array that `at` starts, or `end`.
inline const char* skip_container(const char* at, const char* end) {
  constexpr char makes_curly = '{' - '[';
  for (size_t depth = 0; at != end;) {
    if (*at == '"') {
      at = skip_string(at, end);
      continue;
    }
    const int bracket = *at++ | makes_curly;
    if (bracket < '{') continue;
    if (bracket == '{') ++depth;
    if (bracket == '}' && --depth == 0) break;
  }
  return at;
}

}  // namespace tenon::json::detail
