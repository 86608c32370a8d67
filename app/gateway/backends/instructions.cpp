#include "gateway/backends/instructions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <tenon/text.hpp>
#include <vector>

#include "gateway/agents.hpp"
#include "gateway/backends/merged_tools.hpp"

namespace tenon::gateway {
namespace {

std::vector<std::string> fetch_server_info(Host& host, const std::string& source, const RequestOptions& options) {
  host.info(source, options);  // the Host keeps it
  return {};
}

constexpr ListAggregator::List server_infos{"serverInfo", std::nullopt, &fetch_server_info};

/// Nothing if the server has never been reached.
std::optional<std::string> known_instructions(const Request& request, const std::string& source) try {
  ServerInfo info = request.host->info(source, lookup_options(request, Freshness::stored));
  const bool is_known = !info.protocol_version.empty() || info.capabilities != "{}";
  return is_known ? std::optional(std::move(info.instructions)) : std::nullopt;
} catch (const Error&) {
  return std::string();  // a listing says what is wrong
}

/// One server's instructions, under a heading with its name.
struct InstructionsSection {
  std::string source;
  std::string text;

  std::string whole() const { return fmt::format("# {}\n\n{}\n\n", source, text); }

  /// With as much of the text as fits.
  std::string within(size_t bytes) const {
    if (whole().size() <= bytes) return whole();
    const std::string note =
        fmt::format(R"(… [For all of it, call read_more with {{"handle": "{}{}"}}.])", instructions_handle, source);
    const size_t frame = InstructionsSection{source, note}.whole().size();
    if (frame > bytes) return {};
    return InstructionsSection{source, std::string(whole_characters(text, bytes - frame)) + note}.whole();
  }
};

/// Joins the sections within `budget` bytes, shared evenly. What a short one does not use goes to the longer ones.
std::string sections_within(const std::vector<InstructionsSection>& sections, size_t budget) {
  std::multimap<size_t, size_t> shortest_first;
  for (size_t index = 0; index < sections.size(); ++index)
    shortest_first.emplace(sections[index].whole().size(), index);
  std::vector<std::string> fitted(sections.size());
  size_t left = sections.size();
  for (const auto& [size, index] : shortest_first) {
    fitted[index] = sections[index].within(budget / left--);
    budget -= fitted[index].size();
  }
  std::string all;
  for (const std::string& section : fitted) all += section;
  return all.substr(0, all.size() - std::min<size_t>(all.size(), 2));
}

}  // namespace

std::string page_of(const Request& request, std::string_view text, const std::string& handle, size_t offset) {
  offset = whole_characters(text, offset).size();
  const std::string_view page = whole_characters(text.substr(offset), request.client->agent().max_result_bytes);
  const size_t end = offset + page.size();
  if (end == text.size()) return CallResult::of_text(page).raw;
  return CallResult::of_text(fmt::format("{}\n[{} more bytes. For them, call read_more with {}.]", page,
                                         text.size() - end,
                                         json::Object().add("handle", handle).add("offset", end).raw()))
      .raw;
}

std::string stored_instructions(const Request& request, const std::string& source) {
  return known_instructions(request, source).value_or("");
}

std::string server_names(const Host& host) {
  constexpr size_t longest = 400;
  std::string names;
  size_t unnamed = 0;
  for (const ServerActivity& source : host.activity()) {
    if (!source.enabled) continue;
    if (names.size() + source.name.size() > longest) {
      ++unnamed;
    } else {
      names += (names.empty() ? "" : ", ") + printable(source.name);
    }
  }
  if (names.empty()) return {};
  return unnamed == 0 ? names + '.' : names + " and " + std::to_string(unnamed) + " more.";
}

std::string compact_instructions(const Request& request, std::string_view how_to_use) {
  constexpr size_t longest = 2048;
  constexpr size_t longest_description = 160;
  const std::string names = server_names(*request.host);
  if (names.empty()) return {};
  std::string text = fmt::format("Tools of these servers: {} {}", names, how_to_use);
  for (const ServerActivity& source : request.host->activity()) {
    if (!source.enabled || source.description.empty()) continue;
    const std::string line = fmt::format("\n- {}: {}", printable(source.name),
                                         spelled_out(excerpt(source.description, longest_description)));
    if (text.size() + line.size() <= longest) text += line;
  }
  return text;
}

std::string merged_instructions(const Request& request, ListAggregator& aggregator) {
  std::map<std::string, std::optional<std::string>> known;
  const std::vector<ServerActivity> sources = request.host->activity();
  for (const ServerActivity& source : sources)
    known[source.name] = source.enabled ? known_instructions(request, source.name) : "";
  aggregator.gather(server_infos, request, [&](const ServerActivity& source) { return !known[source.name]; });

  std::vector<InstructionsSection> sections;
  for (const ServerActivity& source : sources) {
    const std::optional<std::string>& before = known[source.name];
    std::string text = before ? *before : stored_instructions(request, source.name);
    if (!text.empty()) sections.push_back({source.name, std::move(text)});
  }
  const Agent& agent = request.client->agent();
  const std::string names = agent.defers_tools ? server_names(*request.host) : "";
  const std::string opening =
      names.empty() ? "" : "Tools of these servers: " + names + (sections.empty() ? "" : "\n\n");
  return opening + sections_within(sections, agent.max_instructions_bytes - opening.size());
}

}  // namespace tenon::gateway
