// Fuzzes the files of a plugin's folder. A fault in one must be reported, and never thrown.
#include <tenon/optional.hpp>

#include "bundles/bundle.hpp"
#include "home.hpp"
#include "target.hpp"

namespace tenon::fuzz {
namespace {

bool lies_under(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return (path / "").lexically_normal().string().starts_with((folder / "").string());
}

void check_bundle(const plugin::Manifest& manifest) {
  for (const config::Server& server : plugin::Bundle(manifest, home() / "data").servers) {
    require(server.package && !server.name.server.empty());
    if (has(server.command, "/")) require(lies_under(server.command, manifest.directory));
    if (!server.cwd.empty())
      require(lies_under(server.cwd, manifest.directory) || lies_under(server.cwd, engaged(server.package).data));
  }
}

void check_manifest(std::string_view input) {
  const std::filesystem::path folder = home().write("manifest/plugin.json", input).parent_path();
  const plugin::Manifest manifest = plugin::read_manifest(folder, "any");
  if (!manifest.problem.empty()) return;
  require(!manifest.name.empty() && !manifest.name.starts_with('.') && !has(manifest.name, "/"));
  // The loader takes the path as a C string.
  if (manifest.native) require(lies_under(manifest.library.c_str(), folder / "dev.tenon"));
  check_bundle(manifest);
}

void check_mcp_json(std::string_view input) {
  check_bundle({.directory = home().write("bundle/mcp.json", input).parent_path(), .name = "bundle"});
}

void check_skill(std::string_view input) {
  home().write("skill/skills/one/SKILL.md", input);
  std::vector<std::string> warnings;
  const std::vector<plugin::Skill> skills = plugin::find_skills(home() / "skill", warnings);
  require(skills.size() + warnings.size() == 1);
  for (const plugin::Skill& skill : skills) require(skill.name == "one" && !skill.description.empty());
}

const Target manifest_target("manifest", check_manifest);
const Target mcp_json_target("mcp-json", check_mcp_json);
const Target skill_target("skill", check_skill);

}  // namespace
}  // namespace tenon::fuzz
