#include "gateway/backends/paged_text.hpp"

#include <fmt/core.h>

#include <tenon/text.hpp>

#include "gateway/agents.hpp"

namespace tenon::gateway {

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

}  // namespace tenon::gateway
