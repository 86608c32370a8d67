#include "base/secrets.hpp"

#include <array>
#include <tenon/json.hpp>

#include "base/strings.hpp"

namespace tenon {
namespace {

constexpr size_t not_there = std::string_view::npos;

/// The lower-case words of `API_KEY`, `api-key` or `apiKey`.
std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words(1);
  char previous = '\0';
  for (const char c : name) {
    const bool starts_word = previous >= 'a' && previous <= 'z' && c >= 'A' && c <= 'Z';
    if (!is_ascii_alnum(c) || starts_word) words.emplace_back();
    if (is_ascii_alnum(c)) words.back() += ascii_lower({&c, 1});
    previous = c;
  }
  return words;
}

bool has_literal_text(std::string_view value) {
  const size_t fallback = value.rfind(":-");
  const bool has_default = fallback != not_there && (value.substr(fallback) != ":-}" || value.find(":-") != fallback);
  return !value.empty() && (value.find("${") == not_there || has_default);
}

/// Returns the TOKEN of "Bearer TOKEN", since that is the part which appears in other places.
std::string_view without_scheme(std::string_view value) {
  static constexpr std::array<std::string_view, 3> schemes{"bearer", "basic", "token"};
  value.remove_prefix(std::min(value.find_first_not_of(' '), value.size()));
  const size_t blank = value.find(' ');
  return blank != not_there && contains(schemes, ascii_lower(value.substr(0, blank))) ? value.substr(blank + 1) : value;
}

std::vector<std::string_view> secrets_in_url(std::string_view url) {
  std::vector<std::string_view> secrets;
  const size_t scheme_end = url.find("://");
  if (scheme_end == not_there) return secrets;
  // Nothing past a blank is masked, so that a shell command can't hide in a URL.
  url = url.substr(scheme_end + 3);
  url = url.substr(0, url.find_first_of(" \t\r\n;|`("));

  const std::string_view authority = url.substr(0, url.find_first_of("/?#"));
  const size_t colon = authority.find(':');
  const size_t at = authority.rfind('@');
  if (at != not_there && colon < at) secrets.push_back(authority.substr(colon + 1, at - colon - 1));

  for (size_t start = url.find('?'); start != not_there;) {
    const size_t end = url.find('&', start + 1);
    const std::string_view parameter = url.substr(start + 1, end - start - 1);
    const size_t equals = parameter.find('=');
    if (equals != not_there && names_a_secret(parameter.substr(0, equals))) {
      secrets.push_back(parameter.substr(equals + 1));
    }
    start = end;
  }
  std::erase_if(secrets, [](std::string_view secret) { return !has_literal_text(secret); });
  return secrets;
}

std::vector<std::string_view> secrets_in_word(std::string_view flag, std::string_view word) {
  const size_t name_end = word.find_first_of("=:");
  const std::string_view name = word.substr(0, name_end);
  if (name_end != not_there && identifier_from(name) == name && names_a_secret(name)) {
    return secrets_in(name, word.substr(name_end + 1));
  }
  const bool follows_flag = flag.starts_with('-') && flag.find('=') == not_there && !word.starts_with('-');
  return secrets_in(follows_flag ? flag : "", word);
}

}  // namespace

bool names_a_secret(std::string_view name) {
  static constexpr std::array<std::string_view, 11> words{"assertion",   "key",           "pass",     "pat",
                                                          "auth",        "authorization", "pin",      "credential",
                                                          "credentials", "cookie",        "signature"};
  static constexpr std::array<std::string_view, 6> endings{"token",  "secret",     "password",
                                                           "passwd", "passphrase", "apikey"};
  static constexpr std::array<std::string_view, 13> non_secret_suffixes{
      "endpoint", "method", "params", "id", "file", "path", "dir", "url", "sock", "command", "cmd", "helper", "type"};
  const std::vector<std::string> parts = words_of_name(name);
  if (contains(non_secret_suffixes, parts.back())) return false;
  return std::any_of(parts.begin(), parts.end(), [](const std::string& word) {
    return contains(words, word) ||
           std::any_of(endings.begin(), endings.end(), [&](std::string_view ending) { return word.ends_with(ending); });
  });
}

std::vector<std::string_view> secrets_in(std::string_view name, std::string_view value) {
  if (names_a_secret(name) && has_literal_text(value)) return {without_scheme(value)};
  if (const size_t fallback = value.find(":-");
      value.starts_with("${") && value.ends_with('}') && fallback != not_there) {
    const std::string_view default_value = value.substr(fallback + 2, value.size() - fallback - 3);
    if (names_a_secret(value.substr(2, fallback - 2)) && has_literal_text(default_value)) return {default_value};
  }
  if (!json::View(value).is_object() || !json::is_valid(value)) return secrets_in_url(value);
  std::vector<std::string_view> secrets;
  json::View(value).each_member([&](json::View key, json::View member) {
    const std::string_view raw = member.raw();
    for (const std::string_view secret :
         secrets_in(key.text(), member.is_string() ? raw.substr(1, raw.size() - 2) : raw))
      secrets.push_back(secret);
  });
  return secrets;
}

std::vector<std::string_view> secrets_in_argument(const std::vector<std::string>& args, size_t index) {
  std::string_view before = index > 0 ? std::string_view(args[index - 1]) : "";
  const std::string_view argument = args[index];
  if (before != "-c" || argument.find_first_of("'\"") != not_there) return secrets_in_word(before, argument);
  // A shell's command line, where a secret ends with its word.
  std::vector<std::string_view> secrets;
  for (size_t start = 0, end = 0; start < argument.size(); start = end + 1) {
    end = std::min(argument.find(' ', start), argument.size());
    const std::string_view word = argument.substr(start, end - start);
    for (const std::string_view secret : secrets_in_word(std::exchange(before, word), word)) secrets.push_back(secret);
  }
  return secrets;
}

std::string masked(std::string_view value, const std::vector<std::string_view>& secrets) {
  std::string shown;
  const char* copied = value.data();
  for (const std::string_view secret : secrets) {
    shown.append(copied, secret.data()).append(secret_mask);
    copied = secret.data() + secret.size();
  }
  return shown.append(copied, value.data() + value.size());
}

void Redactor::add(std::string_view secret, std::string_view shown_as) {
  // Shorter texts turn up by chance, and masking them would garble messages.
  constexpr size_t shortest_secret = 4;
  constexpr size_t most_secrets = 1024;
  // A log is written line by line, so each line of a secret has to be known by itself.
  if (const size_t end = secret.find_first_of("\r\n"); end != not_there) {
    for (size_t start = 0, stop = end; start < secret.size(); stop = secret.find_first_of("\r\n", start)) {
      add(secret.substr(start, stop - start), shown_as);
      start = stop == not_there ? secret.size() : stop + 1;
    }
    return;
  }
  if (secret.size() < shortest_secret) return;

  const std::string quoted = json::quote(secret);
  const MutexLock lock(mutex_);
  for (const std::string_view form : {secret, std::string_view(quoted).substr(1, quoted.size() - 2)}) {
    const auto is_form = [&](const auto& known) { return known.first == form; };
    if (std::any_of(replacements_.begin(), replacements_.end(), is_form)) continue;
    // The older half holds the configured secrets; later ones are tokens, which expire.
    if (replacements_.size() == most_secrets) replacements_.erase(replacements_.begin() + most_secrets / 2);
    replacements_.emplace_back(form, shown_as);
  }
}

std::string Redactor::apply(std::string text) const {
  const MutexLock lock(mutex_);
  std::vector<const Pairs::value_type*> found;
  for (const auto& replacement : replacements_) {
    if (text.find(replacement.first) != not_there) found.push_back(&replacement);
  }
  // Longest first, or a secret inside another would leave the rest of that one showing.
  std::stable_sort(found.begin(), found.end(), [](auto* a, auto* b) { return a->first.size() > b->first.size(); });
  for (const auto* replacement : found) {
    const auto& [secret, shown_as] = *replacement;
    std::string clean;
    size_t copied = 0;
    for (size_t at = text.find(secret); at != not_there; at = text.find(secret, copied)) {
      clean.append(text, copied, at - copied).append(shown_as);
      copied = at + secret.size();
    }
    text = clean.append(text, copied);
  }
  return text;
}

}  // namespace tenon
