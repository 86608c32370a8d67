#pragma once

#include <string>
#include <tenon/catalog.hpp>

#include "config/config.hpp"
#include "guard/overflow_store.hpp"

namespace tenon::guard {

/// ReaderTraits describes what the client that will read a result needs, where that differs from a plain model.
struct ReaderTraits {
  enum class Structured {
    capped,   ///< `structuredContent` stays if it is within the cap.
    as_text,  ///< It never stays. What only it says is added to the text.
    whole,    ///< It is for an app's page, and stays whatever its size.
  };

  Structured structured = Structured::capped;
  size_t max_lines = std::string::npos;
  bool takes_meta = false;  ///< It is an MCP client, which keeps `_meta` from its model.
};

/// A Sanitizer makes one answer from a server safe to show to a model: it cleans the text, caps the size and adds the
/// envelope. It builds a new answer from the members that it knows, so nothing gets past it in another member (see the
/// test SanitizerProperty.NothingEscapes).
class Sanitizer {
 public:
  /// `subject` is the tool, prompt or resource. `store` must outlive this; what is cut goes there, for `owner`.
  Sanitizer(const config::Sanitize& settings, std::string source, std::string subject, OverflowStore& store,
            std::string owner, const ReaderTraits& reader = {});

  /// Each of these takes an MCP result and returns the sanitised one. Call only one of them, once.
  std::string tool_result(json::View result);
  std::string resource_result(json::View result);
  /// A prompt is meant to be followed, so it gets no envelope.
  std::string prompt_result(json::View result);

  Error failure(Error error) const;

 private:
  /// These return nothing once the cap is reached: the content has gone to the overflow.
  std::optional<std::string> block(json::View content);
  std::optional<std::string> text_block(std::string text);
  std::optional<std::string> resource_contents(json::View contents);
  std::optional<std::string> admit(std::string text, size_t overhead);
  bool admit_binary(json::View data);
  /// Counts a block and its labels against the cap. Returns whether there is room left.
  bool charge(size_t label_bytes);

  /// If anything was cut, stores it and returns the text that says how to read the rest.
  std::optional<std::string> overflow_notice();

  /// Finishes an answer, with the `given` value of `_meta` if the reader takes that.
  std::string with_meta(json::View given, json::Object& answer) const;

  const config::Sanitize settings_;
  const ReaderTraits reader_;
  OverflowStore& store_;
  const std::string owner_;
  Overflow overflow_;
  size_t bytes_left_;
  size_t lines_left_;
  size_t binary_bytes_left_;
  bool is_first_ = true;
};

/// Returns a definition cleaned and capped. It drops `outputSchema`, since a result may lose its structuredContent.
std::string sanitized_definition(json::View definition, const config::Sanitize& settings, bool keeps_meta = false);

/// The definition of `read_more`, the built-in tool that returns an overflow page by page.
extern const std::string_view read_more_definition;
CallResult read_more(OverflowStore& store, json::View arguments, std::string_view owner);

}  // namespace tenon::guard
