#include <Poco/Pipe.h>
#include <Poco/Process.h>
#include <Poco/String.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <thread>

#include "browser.hpp"
#include "os/handle.hpp"
#include "os/process.hpp"

namespace tenon::oauth {
namespace {

/// Poco gives a child only pipes, and a browser that outlives us would die of writing to one.
void point_at_null_device(int descriptor) {
  const os::Handle null(::open("/dev/null", O_RDWR | O_CLOEXEC));
  if (!null) throw std::system_error(errno, std::generic_category(), "/dev/null");
  ::dup2(null.number(), descriptor);
}

}  // namespace

std::vector<std::string> browser_command(std::string_view browser, const std::string& url) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char c : browser) {
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (quote == 0 && (c == ' ' || c == '\t')) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  if (words.empty()) return {"xdg-open", url};
  for (std::string& word : words) Poco::replaceInPlace(word, std::string("%s"), url);
  if (browser.find("%s") == std::string_view::npos) words.push_back(url);
  return words;
}

void open_browser(std::string_view browser, const std::string& url) {
  const std::vector<std::string> words = browser_command(browser, url);
  Poco::Pipe input;
  Poco::Pipe output;
  point_at_null_device(output.writeHandle());
  // Poco can set a child's variables but not remove them. An empty one counts as no key.
  const Poco::Process::Env no_vault_key{{"TENON_VAULT_KEY", ""}, {"TENON_VAULT_KEY_FILE", ""}};
  const Poco::ProcessHandle child =
      Poco::Process::launch(words.front(), {words.begin() + 1, words.end()}, &input, &output, &output, no_vault_key);
  std::thread([id = child.id()] { os::wait_for_child(id); }).detach();
}

}  // namespace tenon::oauth
