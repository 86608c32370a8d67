#include "imports/product_rules.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "imports/translation.hpp"
#include "os/text.hpp"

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

/// `text` as a glob that matches nothing else. `kept` are the signs that keep their meaning.
std::string glob_for(std::string_view text, std::string_view kept = {}) {
  std::string glob;
  for (const char c : text) {
    if (contains(std::string_view("*?[\\"), c) && !contains(kept, c)) glob += '\\';
    glob += c;
  }
  return glob;
}

/// A ListedServer holds the parts of a server that a ServerList is matched against.
struct ListedServer {
  bool is_reached_by(const ServerList& list) const {
    if (url.empty()) return list.command_lines.contains(command_line);
    return std::ranges::any_of(list.urls, [&](const std::string& pattern) {
      const bool has_path = pattern.find('/', pattern.find("://") + 3) != std::string::npos;
      const std::string part = has_path ? url : url.substr(0, url.find('/', url.find("://") + 3));
      return os::matches_glob(ascii_lower(glob_for(pattern, "*")), ascii_lower(part));
    });
  }

  bool is_denied_by(const ServerList& list) const { return list.names.contains(name) || is_reached_by(list); }

  /// Anyone can choose any name, so a name counts only if the list has no address of this server's kind.
  bool is_allowed_by(const ServerList& list) const {
    const bool has_addresses = url.empty() ? !list.command_lines.empty() : !list.urls.empty();
    return has_addresses ? is_reached_by(list) : list.names.contains(name);
  }

  std::string name;
  std::vector<std::string> command_line;
  std::string url;
};

bool passes_server_lists(const ProductRules& rules, const Server& server, const std::string& name,
                         const Environment& environment) {
  const ServerList& denied = rules.denied_servers;
  if (!rules.allowed_servers && denied.command_lines.empty() && denied.urls.empty())
    return !denied.names.contains(name);
  const auto expanded = [&](const std::string& text) {
    return expand_plain_variables(text, server.origin->file, environment);
  };
  ListedServer listed{name, {expanded(server.command)}, expanded(server.url)};
  for (const std::string& argument : server.args) listed.command_line.push_back(expanded(argument));
  return !listed.is_denied_by(denied) && (!rules.allowed_servers || listed.is_allowed_by(*rules.allowed_servers));
}

/// Returns the rule as globs over the own names of that server's tools.
std::vector<std::string> globs_of(const ToolRule& rule, const std::string& name, const Dialect& dialect) {
  if (!rule.server.empty())
    return rule.server == "*" || rule.server == name ? std::vector{rule.glob} : std::vector<std::string>();
  const auto after = [&](const std::string& server) {
    return globs_after(rule.glob, std::string(dialect.before_server).append(server).append(dialect.after_server));
  };
  const std::vector<std::string> globs = after(identifier_from(name));
  return globs.empty() ? after(name) : globs;
}

/// A ToolRuleApplier converts a product's rules, where the first match decides, into Tenon's filters and approvals,
/// where a call must pass every one.
class ToolRuleApplier {
 public:
  ToolRuleApplier(Server& server, Approvals& approvals) : server_(server), approvals_(approvals) {}

  void add(ActionPolicy policy, const std::string& glob) {
    if (is_decided_ || contains(exceptions_, glob)) return;
    is_decided_ = glob == "*";
    server_.tools.derived.insert(glob);
    if (policy == ActionPolicy::ask) approvals_.ask.push_back(for_approvals(glob));
    if (policy != ActionPolicy::deny) {
      exceptions_.push_back(glob);
    } else if (is_decided_ && !exceptions_.empty()) {
      server_.tools.allow.push_back(exceptions_);
    } else {
      server_.tools.deny.push_back(glob);
      if (is_decided_) approvals_.deny.push_back(for_approvals(glob));  // which closes its resources and prompts too
    }
  }

 private:
  std::string for_approvals(const std::string& glob) const { return glob_for(server_.name.text()) + ':' + glob; }

  Server& server_;
  Approvals& approvals_;
  std::vector<std::string> exceptions_;
  bool is_decided_ = false;  ///< A `*` rule has decided for every tool.
};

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

void ProductRules::apply_to(Server& server, const std::string& name, Approvals& approvals,
                            const Environment& environment) const {
  if (are_all_off || switched_off.contains(name) || switched_off_in_any_case.contains(ascii_lower(name)) ||
      (only_servers && !only_servers->contains(name)) || !passes_server_lists(*this, server, name, environment))
    server.enabled = false;
  if (const auto only = only_tools.find(name); only != only_tools.end()) server.tools.allow.push_back(only->second);
  if (allowed_tools)
    server.tools.allow.push_back(server.source.empty() ? all_after(*allowed_tools, "mcp__" + name + "__")
                                                       : for_an_agent(*allowed_tools));
  ToolRuleApplier applier(server, approvals);
  for (const ToolRule& rule : tool_rules) {
    for (const std::string& glob : globs_of(rule, name, *dialect)) applier.add(rule.policy, glob);
  }
  if (!dialect->withholds_secrets || !server.inherit_env) return;
  WithheldVariables& withheld = server.withheld ? *server.withheld : server.withheld.emplace();
  withheld.allowed.insert(variables.allowed.begin(), variables.allowed.end());
  withheld.blocked.insert(variables.blocked.begin(), variables.blocked.end());
}

}  // namespace tenon::config
