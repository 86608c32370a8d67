// Removes from a server's text whatever a person reading it would not see.
#pragma once

#include <string>
#include <string_view>
#include <tenon/json.hpp>

namespace tenon::guard {

/// The tag of the envelope, which marks a server's text as untrusted for a model. clean_text() lets no text open or
/// close it.
inline constexpr std::string_view envelope_tag = "untrusted-content";

/// Returns `text` as valid UTF-8, without terminal escapes, controls and invisible characters. The joiners, selectors
/// and marks that emoji and real scripts need stay, one at a time. It takes linear time.
std::string clean_text(std::string_view text);

/// The same, without a copy if the text is clean already.
std::string cleaned(std::string text);

/// Escapes any envelope tag in `text`. This is the last step of clean_text(), since removing a character can bring a
/// tag together.
std::string defuse_envelope_tags(std::string text);

/// `value` with each key and string cleaned, and cut to `max_string_bytes`.
std::string clean_json(json::View value, size_t max_string_bytes = std::string::npos);

}  // namespace tenon::guard
