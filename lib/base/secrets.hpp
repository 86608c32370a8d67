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

/// The secrets written out in a setting: all of the value if `name` says so, else the secret members of a
/// JSON object, or the password and secret parameters of a URL. The results point into `value`. A `${...}` is no
/// secret.
std::vector<std::string_view> secrets_in(std::string_view name, std::string_view value);

/// The same for one of a command's arguments, which `--token=...` or the flag before it may name.
std::vector<std::string_view> secrets_in_argument(const std::vector<std::string>& args, size_t index);

/// `value` with the mask in place of `secrets`, which point into it in order.
std::string masked(std::string_view value, const std::vector<std::string_view>& secrets);

/// Replaces known secrets wherever they turn up. Safe with many threads.
class Redactor {
 public:
  void add(std::string_view secret, std::string_view shown_as = secret_mask);
  std::string apply(std::string text) const;

 private:
  mutable Mutex mutex_;
  Pairs replacements_ TENON_GUARDED_BY(mutex_);  ///< Oldest first.
};

}  // namespace tenon
