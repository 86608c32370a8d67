// Fuzzes the sanitiser, and the other guards that read text.
#include "base/secrets.hpp"
#include "base/strings.hpp"
#include "guard/clean_text.hpp"
#include "guard/rules.hpp"
#include "guard/sanitizer.hpp"
#include "imports/translation.hpp"
#include "os/text.hpp"
#include "target.hpp"

namespace tenon::fuzz {
namespace {

size_t count_envelope_tags(std::string_view text) {
  const std::string lower = ascii_lower(text);
  size_t count = 0;
  for (size_t at = lower.find(guard::envelope_tag); at != std::string::npos;
       at = lower.find(guard::envelope_tag, at + 1)) {
    const size_t before = std::string_view(lower).substr(0, at).find_last_not_of("/ \t\r\n");
    if (before != std::string::npos && lower[before] == '<') ++count;
  }
  return count;
}

void check_text(std::string_view input) {
  const std::string clean = guard::clean_text(input);
  require(is_safe_to_show(clean) && count_envelope_tags(clean) == 0);
  require(is_safe_to_show(printable(input)) && printable(printable(input)) == printable(input));
  require(is_safe_to_show(spelled_out(input)) && spelled_out(input).find_first_of("\r\n") == std::string::npos);
}

/// A text has no envelope tags, or Tenon's own two at its ends.
void require_sanitized(json::View value) {
  value.each_item(require_sanitized);
  value.each_member([](json::View key, json::View member) {
    require_sanitized(key);
    require_sanitized(member);
  });
  const std::string text = value.text();
  require(is_safe_to_show(text));
  if (count_envelope_tags(text) == 0) return;
  require(count_envelope_tags(text) == 2 && text.starts_with("<untrusted-content server=\"server\" "));
  require(text.substr(text.rfind('\n')).starts_with("\n</untrusted-content id="));
}

void check_sanitizer(std::string_view input) {
  if (!json::is_valid(input)) return;
  using guard::Sanitizer;
  const config::Sanitize settings{.max_bytes = 1 + input.size() % 500, .max_binary_bytes = 16};
  for (const auto clean_up : {&Sanitizer::tool_result, &Sanitizer::resource_result, &Sanitizer::prompt_result}) {
    guard::OverflowStore store;
    Sanitizer sanitizer(settings, "server", json::View(input)["name"].text(), store, "owner");
    const std::string clean = (sanitizer.*clean_up)(json::View(input));
    require(json::is_valid(clean, 2 * json::default_max_depth));
    require(json::View(clean)["structuredContent"].raw().size() <= settings.max_bytes);
    require_sanitized(json::View(clean));
  }
}

/// The input has one argument a line. The secrets found must point into their argument, in order.
void check_secrets(std::string_view input) {
  const std::vector<std::string> args = lines_of(input);
  for (size_t index = 0; index < args.size(); ++index) {
    const std::string_view argument = args[index];
    const std::vector<std::string_view> secrets = secrets_in_argument(args, index);
    const char* end_of_last = argument.data();
    for (const std::string_view secret : secrets) {
      require(secret.data() >= end_of_last && secret.data() + secret.size() <= argument.data() + argument.size());
      end_of_last = secret.data() + secret.size();
    }
    require(secrets.empty() || has(masked(argument, secrets), secret_mask));
  }
}

/// The input is another product's glob, a prefix and a tool. The glob cut down to the tool's own name must match the
/// same tools.
void check_glob(std::string_view input) {
  const std::string glob = take_line(input);
  const std::string prefix = identifier_from(take_line(input));
  const std::string tool = identifier_from(input) + 'x';
  const bool matches = os::matches_glob(glob, prefix + tool);
  const bool has_only_wildcards = glob.find_first_of(std::string_view("[\\\0", 3)) == std::string::npos;
  if (has_only_wildcards) require(guard::any_matches(config::globs_after(glob, prefix), tool) == matches);
}

const Target text_target("text", check_text);
const Target sanitizer_target("sanitizer", check_sanitizer);
const Target secrets_target("secrets", check_secrets);
const Target glob_target("glob", check_glob);

}  // namespace
}  // namespace tenon::fuzz
