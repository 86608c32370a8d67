#include "bundles/skills.hpp"

#include <fmt/core.h>

#include "base/files.hpp"
#include "base/package_files.hpp"
#include "base/strings.hpp"
#include "config/source.hpp"
#include "os/path.hpp"

namespace tenon::plugin {
namespace {

bool is_skill_name(std::string_view name) {
  const auto is_allowed = [](char c) {
    return c == '-' || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || static_cast<unsigned char>(c) >= 0x80;
  };
  return !name.empty() && character_count(name) <= 64 && std::all_of(name.begin(), name.end(), is_allowed) &&
         !name.starts_with('-') && !name.ends_with('-') && name.find("--") == std::string_view::npos;
}

/// Takes the first line off `text`, and gives it without the blanks at its end.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line.substr(0, line.find_last_not_of(" \t") + 1);
}

/// Leaves the front matter in `source`, on the lines where it was written, and gives what follows it.
std::string cut_off_body(config::Source& source) {
  constexpr std::string_view otherwise = "it must start with front matter between two lines of ---";
  std::string_view rest = source.text;
  std::string_view line;
  while (line.empty() && !rest.empty()) line = take_line(rest);
  require_valid(line == "---", otherwise);
  size_t front_size = 0;
  do {
    require_valid(!rest.empty(), otherwise);
    front_size = source.text.size() - rest.size();
  } while (take_line(rest) != "---");
  std::string body(rest);
  source.text.resize(front_size);
  return body;
}

Skill parse_skill(const std::filesystem::path& folder, std::string_view bytes) {
  config::Source source(folder / "SKILL.md", bytes);
  config::require_utf8(source.text, source.start);
  Skill skill{{}, {}, cut_off_body(source), folder};
  for (const config::Entry& entry : config::parse_yaml(source).entries) {
    if (entry.value.kind != config::Node::Kind::scalar) continue;
    if (entry.key == "compatibility")
      require_valid(character_count(entry.value.text) <= 500, "'compatibility' must have at most 500 characters");
    if (entry.key == "name") skill.name = entry.value.text;
    if (entry.key == "description") skill.description = entry.value.text;
  }
  require_valid(is_skill_name(skill.name) && os::to_path(skill.name) == folder.filename(),
                "'name' must be its folder's name: up to 64 lower-case letters, digits and single hyphens");
  require_valid(!skill.description.empty() && character_count(skill.description) <= 1024,
                "'description' must have 1 to 1024 characters");
  skill.instructions.erase(skill.instructions.find_last_not_of('\n') + 1)
      .erase(0, skill.instructions.find_first_not_of('\n'));
  return skill;
}

}  // namespace

std::vector<Skill> find_skills(const std::filesystem::path& root, std::vector<std::string>& warnings) {
  namespace fs = std::filesystem;
  const fs::path folder = root / "skills";
  std::error_code unknown;
  if (!fs::exists(fs::symlink_status(folder, unknown))) return {};
  if (!fs::is_directory(folder, unknown) || !files::is_within(folder, root)) {
    warnings.push_back(fmt::format("{} is ignored: it is not a folder inside the plugin", os::to_utf8(folder)));
    return {};
  }
  std::vector<fs::path> children(fs::directory_iterator(folder, unknown), {});
  std::sort(children.begin(), children.end());
  std::vector<Skill> skills;
  for (const fs::path& child : children) {
    try {
      const auto text = read_package_file(root, "skills" / child.filename() / "SKILL.md");
      if (text) skills.push_back(parse_skill(child, *text));
    } catch (const Error& error) {
      warnings.push_back(fmt::format("the skill {} is skipped: {}", os::to_utf8(child), error.message));
    }
  }
  return skills;
}

SkillSource::SkillSource(const std::filesystem::path& root) {
  std::vector<std::string> reported_already;
  skills_ = find_skills(root, reported_already);
}

std::string SkillSource::request(std::string_view method, json::View params, Peer& caller, Call call) {
  if (method == "prompts/list") {
    json::Array prompts;
    for (const Skill& skill : skills_)
      prompts.add(json::Object().add("name", skill.name).add("description", skill.description));
    return json::Object().add("prompts", prompts).take();
  }
  if (method != "prompts/get") return ToolSource::request(method, params, caller, call);
  for (const Skill& skill : skills_) {
    if (!params["name"].is(skill.name)) continue;
    const std::string text =
        fmt::format("{}\n\nRelative paths in this skill start at {}.", skill.instructions, os::to_utf8(skill.folder));
    json::Object message;
    message.add("role", "user").add("content", json::Object().add("type", "text").add("text", text));
    return json::Object().add("description", skill.description).add("messages", json::Array().add(message)).take();
  }
  throw Error(Status::not_found, "the plugin has no such skill");
}

}  // namespace tenon::plugin
