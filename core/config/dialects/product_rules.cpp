#include "config/dialects/translation.hpp"
#include "support/strings.hpp"

namespace tenon::config {
namespace {

std::vector<std::string> all_after(const std::vector<std::string>& globs, std::string_view prefix) {
  std::vector<std::string> rests;
  for (const std::string& glob : globs) {
    for (std::string& rest : globs_after(glob, prefix)) rests.push_back(std::move(rest));
  }
  return rests;
}

std::vector<std::string> for_an_agent(const std::vector<std::string>& globs) {
  const std::string prefix = "a2a_agent_";
  std::vector<std::string> own = all_after(globs, prefix);
  for (std::string& glob : own) {
    std::replace_if(
        glob.begin(), glob.end(), [](char c) { return !is_ascii_alnum(c) && c != '-' && c != '*'; }, '_');
    glob.insert(0, prefix);
  }
  return own;
}

}  // namespace

std::vector<std::string> globs_after(std::string_view glob, std::string_view prefix) {
  std::set<size_t> places{0};
  for (const char c : prefix) {
    std::set<size_t> next;
    for (size_t at : places) {
      for (; at < glob.size() && glob[at] == '*'; ++at) next.insert(at);
      if (at < glob.size() && (glob[at] == c || glob[at] == '?')) next.insert(at + 1);
    }
    if (next.empty()) return {};
    places = std::move(next);
  }
  std::vector<std::string> rests;
  for (const size_t at : places) {
    if (at < glob.size()) rests.emplace_back(glob.substr(at));
  }
  return rests;
}

void ProductRules::apply_to(Server& server, const std::string& name) const {
  if (switched_off.contains(name) || (only_these && !only_these->contains(name))) server.enabled = false;
  if (allowed_tools)
    server.tools.allow.push_back(server.source.empty() ? all_after(*allowed_tools, "mcp__" + name + "__")
                                                       : for_an_agent(*allowed_tools));
  for (std::string& glob : all_after(denied_tools, identifier_from(name) + '_'))
    server.tools.deny.push_back(std::move(glob));
}

}  // namespace tenon::config
