// Recognising secrets, and keeping them out of text.
#pragma once

#include <string>
#include <string_view>
#include <tenon/bridge.hpp>
#include <tenon/mutex.hpp>
#include <vector>

namespace tenon {

inline constexpr std::string_view secret_mask = "***";

/// Whether a variable, header, flag or parameter of this name usually holds a secret.
bool names_a_secret(std::string_view name);

/// Returns the secrets that a setting contains literally, as views into `value`. If `name` names a secret, that is the
/// whole value. Otherwise it is the secret members of a JSON object, or the password and secret parameters of a URL. A
/// `${...}` reference is not a secret.
std::vector<std::string_view> secrets_in(std::string_view name, std::string_view value);

/// Like secrets_in(), for one argument of a command. Its name comes from `--token=...` or from the flag before it.
std::vector<std::string_view> secrets_in_argument(const std::vector<std::string>& args, size_t index);

/// Returns `value` with each of `secrets` replaced by the mask. They must be views into `value`, in order.
std::string masked(std::string_view value, const std::vector<std::string_view>& secrets);

/// A Redactor remembers secrets, and replaces them in any text that it is given. It is thread-safe.
class Redactor {
 public:
  void add(std::string_view secret, std::string_view shown_as = secret_mask);
  std::string apply(std::string text) const;

 private:
  mutable Mutex mutex_;
  Pairs replacements_ TENON_GUARDED_BY(mutex_);  ///< Oldest first.
};

}  // namespace tenon
