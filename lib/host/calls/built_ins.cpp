#include "host/calls/built_ins.hpp"

#include "base/strings.hpp"
#include "catalog/tool_set.hpp"

namespace tenon {

void BuiltIns::add(std::string_view definition, BuiltInFunction run, bool is_for_models_only) {
  json::check(definition);
  Tool tool = catalog::tool_from({}, std::string(definition), true);
  if (tool.name.empty() || tool.name.size() > 64 || tool.name != identifier_from(tool.name) ||
      tool.name.find_first_of("0123456789-") == 0 || !run) {
    throw Error(Status::invalid,
                "a built-in tool needs a function, and a name that matches [A-Za-z_][A-Za-z0-9_-]{0,63}");
  }
  tool.wire_name = tool.name;
  auto entry = std::make_shared<const Entry>(Entry{std::move(tool), std::move(run), is_for_models_only});
  const MutexLock lock(mutex_);
  entries_[entry->tool.name] = entry;
}

std::shared_ptr<const BuiltIns::Entry> BuiltIns::find(std::string_view name) const {
  const MutexLock lock(mutex_);
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : found->second;
}

std::vector<Tool> BuiltIns::tools(bool for_model) const {
  std::vector<Tool> all;
  const MutexLock lock(mutex_);
  for (const auto& [name, entry] : entries_) {
    if (for_model || !entry->is_for_models_only) all.push_back(entry->tool);
  }
  return all;
}

}  // namespace tenon
