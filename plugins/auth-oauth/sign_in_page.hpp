// Helpers that show the user the sign-in page, and wait for them to finish there.
#pragma once

#include "browser.hpp"
#include "context.hpp"

namespace tenon::oauth {

/// A SignInWait limits the time that the user has to sign in. While it lives the caller's time-out is paused, and
/// call() has a limit of its own.
class SignInWait {
 public:
  explicit SignInWait(Call call) : pause_(call), scope_(call, std::chrono::minutes(5)) {}

  Call call() const { return scope_; }
  bool expired() const { return scope_.expired(); }
  static Error timeout_error(const Context& context) {
    return context.sign_in_needed("the sign-in was not finished within 5 minutes");
  }

 private:
  ClockPause pause_;
  CallScope scope_;
};

/// Shows the address, and opens it if a browser may be used. A code is for entering on another device.
inline void show_sign_in_page(const Context& context, const std::string& url, const std::string& user_code, Call call) {
  context.interaction.show_sign_in(context.endpoint, url, user_code, call);
  if (!user_code.empty() || !context.interaction.may_open_browser(call)) return;
  try {
    open_browser(context.interaction.browser(), url);
  } catch (const std::exception& error) {
    context.endpoint.log(LogLevel::warning, std::string("could not open a browser: ") + error.what());
  }
}

}  // namespace tenon::oauth
