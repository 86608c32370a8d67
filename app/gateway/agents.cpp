#include "gateway/agents.hpp"

#include <array>
#include <string>

namespace tenon::gateway {
namespace {

constexpr auto agent_table = std::to_array<Agent>({
    {.name = "claude-code",
     .client_name = "claude-code",
     .max_name_length = 52,
     .max_result_bytes = 40'000,
     .takes_structured_content = false,
     .max_instructions_bytes = 2048,
     .defers_tools = true},
    {.name = "codex",
     .client_name = "codex",
     .max_name_length = 52,
     .max_result_bytes = 8'000,
     .takes_structured_content = false,
     .first_list_wait = std::chrono::seconds(20),
     .lists_again = false},
    {.name = "gemini", .client_name = "gemini-cli", .max_name_length = 52},
    {.name = "opencode",
     .client_name = "opencode",
     .max_name_length = 58,
     .max_result_bytes = 48'000,
     .max_result_lines = 1'900},
});

constexpr Agent any_other_client{};

}  // namespace

std::span<const Agent> all_agents() { return agent_table; }

const Agent& agent_named(std::string_view name) {
  std::string known;
  for (const Agent& agent : agent_table) {
    if (agent.name == name) return agent;
    known.append(known.empty() ? "" : ", ").append(agent.name);
  }
  throw Error(Status::invalid, "unknown agent `" + std::string(name) + '`', "name one of " + known);
}

const Agent& agent_of(json::View client_info) {
  const std::string name = client_info["name"].text();
  for (const Agent& agent : agent_table) {
    if (!agent.client_name.empty() && name.starts_with(agent.client_name)) return agent;
  }
  return any_other_client;
}

}  // namespace tenon::gateway
