#include "cli/agent_entry.hpp"

#include <fmt/core.h>

#include <tenon/bridge.hpp>
#include <tenon/json.hpp>

#include "cli/layout.hpp"

namespace tenon::cli {
namespace {

constexpr auto agents = std::to_array<Agent>({
    {.name = "claude-code", .file = ".mcp.json or ~/.claude.json", .servers_key = "mcpServers", .wants_type = true},
    {.name = "claude-desktop", .file = "claude_desktop_config.json", .servers_key = "mcpServers", .url_key = ""},
    {.name = "cursor", .file = "~/.cursor/mcp.json", .servers_key = "mcpServers"},
    {.name = "vscode",
     .file = ".vscode/mcp.json or the profile's mcp.json",
     .servers_key = "servers",
     .wants_type = true},
    {.name = "codex",
     .file = "~/.codex/config.toml",
     .servers_key = "mcp_servers",
     .is_toml = true,
     .headers_key = "http_headers"},
    {.name = "gemini", .file = "~/.gemini/settings.json", .servers_key = "mcpServers", .url_key = "httpUrl"},
});

/// The members of one entry. TOML reads JSON's strings and arrays alike.
class EntryWriter {
 public:
  EntryWriter(const Agent& agent, std::string_view type) : agent_(agent) {
    if (agent.wants_type) add("type", type);
  }

  template <class Value>
  EntryWriter& add(std::string_view key, const Value& value) {
    members_.push_back(member(key, json::encode(value)));
    return *this;
  }

  /// Adds a map with one member.
  void add_map(std::string_view key, std::string_view name, std::string_view value) {
    members_.push_back(member(key, "{ " + member(name, json::encode(value)) + " }"));
  }

  std::string text() const {
    if (agent_.is_toml) return fmt::format("[{}.tenon]\n{}\n", agent_.servers_key, joined(members_, "\n"));
    return fmt::format("{{\n  \"{}\": {{\n    \"tenon\": {{\n      {}\n    }}\n  }}\n}}\n", agent_.servers_key,
                       joined(members_, ",\n      "));
  }

 private:
  std::string member(std::string_view key, std::string_view value) const {
    return agent_.is_toml ? fmt::format("{} = {}", key, value) : fmt::format("\"{}\": {}", key, value);
  }

  const Agent& agent_;
  std::vector<std::string> members_;
};

/// Through the npm package mcp-remote, which expands the variable itself: the token stays out of its arguments.
std::string bridged_entry(const Agent& agent, const std::string& url, const std::string& token) {
  std::vector<std::string> arguments{"-y", "mcp-remote", url};
  if (url.starts_with("http:")) arguments.emplace_back("--allow-http");
  if (!token.empty()) arguments.insert(arguments.end(), {"--header", "Authorization:${TENON_AUTHORIZATION}"});
  EntryWriter entry(agent, "stdio");
  entry.add("command", "npx").add("args", arguments);
  if (!token.empty()) entry.add_map("env", "TENON_AUTHORIZATION", "Bearer " + token);
  return entry.text();
}

}  // namespace

const Agent& Agent::named(std::string_view name) {
  std::vector<std::string> known;
  for (const Agent& agent : agents) {
    if (agent.name == name) return agent;
    known.emplace_back(agent.name);
  }
  throw Error(Status::invalid, fmt::format("unknown agent `{}`", name), "name one of " + joined(known, ", "));
}

std::string Agent::stdio_entry(std::string_view program, const std::vector<std::string>& arguments) const {
  return EntryWriter(*this, "stdio").add("command", program).add("args", arguments).text();
}

std::string Agent::http_entry(const std::string& url, const std::string& token) const {
  if (url_key.empty()) return bridged_entry(*this, url, token);
  EntryWriter entry(*this, "http");
  entry.add(url_key, url);
  if (!token.empty()) entry.add_map(headers_key, "Authorization", "Bearer " + token);
  return entry.text();
}

}  // namespace tenon::cli
