// A plugin's Agent Skills, and the source that offers them as prompts.
#pragma once

#include <filesystem>
#include <string>
#include <tenon/tool_source.hpp>
#include <vector>

namespace tenon::plugin {

/// A Skill is one Agent Skill, read from a SKILL.md.
struct Skill {
  std::string name;
  std::string description;
  std::string instructions;  ///< SKILL.md without its front matter.
  std::filesystem::path folder;
};

/// Returns the skills in `root`/skills. An invalid one is skipped with a warning.
std::vector<Skill> find_skills(const std::filesystem::path& root, std::vector<std::string>& warnings);

/// A SkillSource is a ToolSource that has no tools, and serves a plugin's skills as prompts.
class SkillSource final : public ToolSource {
 public:
  explicit SkillSource(const std::filesystem::path& root);

  std::string list_tools(json::View /*params*/, Call /*call*/) override { return R"({"tools":[]})"; }
  std::string call_tool(json::View params, Peer& caller, Call call) override {
    return ToolSource::request("tools/call", params, caller, call);
  }
  std::string describe(Call /*call*/) override { return R"({"capabilities":{"prompts":{}}})"; }
  std::string request(std::string_view method, json::View params, Peer& caller, Call call) override;

 private:
  std::vector<Skill> skills_;
};

}  // namespace tenon::plugin
