#include "config/withheld_variables.hpp"

#include <algorithm>
#include <array>

#include "base/strings.hpp"

namespace tenon::config {
namespace {

// Everything here is in lower case, since Gemini CLI ignores case.

bool has_secrets_name(std::string_view name) {
  constexpr auto parts = std::to_array<std::string_view>(
      {"token", "secret", "password", "passwd", "key", "auth", "credential", "creds", "private", "cert"});
  constexpr auto names = std::to_array<std::string_view>(
      {"client_id", "db_uri", "connection_string", "aws_default_region", "azure_client_id", "azure_tenant_id",
       "slack_webhook_url", "twilio_account_sid", "database_url", "google_cloud_project", "google_cloud_account",
       "firebase_project_id"});
  return contains(names, name) ||
         std::ranges::any_of(parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

/// Whether `fits` holds for what follows any `start` in `text`.
template <class Fits>
bool is_followed_by(std::string_view text, std::string_view start, Fits fits) {
  constexpr size_t longest_secret = 32'768;
  for (size_t at = text.find(start); at != std::string_view::npos; at = text.find(start, at + 1)) {
    if (fits(text.substr(at + start.size(), longest_secret))) return true;
  }
  return false;
}

size_t token_length(std::string_view text) {
  const auto* const end = std::ranges::find_if(text, [](char c) { return !is_ascii_alnum(c) && c != '_' && c != '-'; });
  return static_cast<size_t>(end - text.begin());
}

bool is_rest_of_jwt(std::string_view text) {
  for (int dots = 0; dots < 2; ++dots) {
    text.remove_prefix(token_length(text));
    if (!text.starts_with('.')) return false;
    text.remove_prefix(1);
  }
  return true;
}

bool starts_with_password(std::string_view address) {
  address = address.substr(0, address.find_first_of(" \t\n"));
  return address.find('@', address.find(':')) != std::string_view::npos;
}

bool holds_a_secret(std::string_view value) {
  // How a secret starts, and the least number of characters that follow.
  constexpr auto starts = std::to_array<std::pair<std::string_view, size_t>>({{" private key-----", 0},
                                                                              {"-----begin certificate", 0},
                                                                              {"ghp_", 36},
                                                                              {"gho_", 36},
                                                                              {"ghu_", 36},
                                                                              {"ghs_", 36},
                                                                              {"ghr_", 36},
                                                                              {"github_pat_", 36},
                                                                              {"aizasy", 33},
                                                                              {"akia", 16},
                                                                              {"sk_live_", 24},
                                                                              {"sk_test_", 24},
                                                                              {"rk_live_", 24},
                                                                              {"rk_test_", 24},
                                                                              {"xoxa-", 1},
                                                                              {"xoxb-", 1},
                                                                              {"xoxp-", 1},
                                                                              {"xoxr-", 1}});
  constexpr auto schemes = std::to_array<std::string_view>({"http://", "https://", "ftp://", "smtp://"});
  const auto holds_token = [&](const auto& start) {
    return is_followed_by(value, start.first,
                          [&](std::string_view rest) { return token_length(rest) >= start.second; });
  };
  const auto holds_password = [&](std::string_view scheme) {
    return is_followed_by(value, scheme, starts_with_password);
  };
  return std::ranges::any_of(starts, holds_token) || std::ranges::any_of(schemes, holds_password) ||
         is_followed_by(value, "eyj", is_rest_of_jwt);
}

}  // namespace

bool is_withheld(const std::string& name, std::string_view value, bool is_basic, const WithheldVariables& lists,
                 const Environment& environment) {
  constexpr auto harmless = std::to_array<std::string_view>({"user", "logname", "shell", "term", "colorterm"});
  const std::string lower = ascii_lower(name);
  if (lower.starts_with("gemini_cli_")) return false;
  if (holds_a_secret(ascii_lower(value))) return true;
  if (lower.starts_with("git_config_") || lists.allowed.contains(lower)) return false;
  if (lists.blocked.contains(lower)) return true;
  if (is_basic || contains(harmless, lower)) return false;
  const bool is_in_github_action =
      !environment.get("GITHUB_SHA").value_or("").empty() || environment.get("SURFACE") == "Github";
  return is_in_github_action || has_secrets_name(lower);
}

}  // namespace tenon::config
