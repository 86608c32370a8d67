// Functions that open a sign-in page in the user's browser.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tenon::oauth {

/// The program and arguments that open `url`. `browser` is $BROWSER: words, perhaps in quotes, where `%s`
/// stands for the URL. Without one, the URL comes last.
std::vector<std::string> browser_command(std::string_view browser, const std::string& url);

/// Starts that command, with no shell and none of this process's streams, and does not wait for it.
void open_browser(std::string_view browser, const std::string& url);

}  // namespace tenon::oauth
