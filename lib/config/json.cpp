// The parser for JSON config files, built on RapidJSON.
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>

#include "config/source.hpp"
#include "config/surrogates.hpp"

namespace tenon::config {
namespace {

/// JsonEvents builds a tree from RapidJSON's events. The public names are those of RapidJSON's Handler concept.
class JsonEvents : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonEvents> {
 public:
  JsonEvents(const Source& source, const rapidjson::MemoryStream& input, RepeatedKey repeated)
      : text_(source.text), input_(input), read_up_to_(source.start), tree_(repeated) {}

  Node take_root() { return tree_.take_root(); }

  /// A number or a boolean.
  bool Default() { return add_plain(Node::Kind::scalar); }
  bool Null() { return add_plain(Node::Kind::null); }
  bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    tree_.add({Node::Kind::scalar, take_token().where, std::string(text, length), true});
    return true;
  }
  bool RawNumber(const char* /*text*/, rapidjson::SizeType /*length*/, bool /*copy*/) { return Default(); }
  bool StartObject() { return open(Node::Kind::map); }
  bool StartArray() { return open(Node::Kind::list); }
  bool EndObject(rapidjson::SizeType /*members*/) { return close(); }
  bool EndArray(rapidjson::SizeType /*items*/) { return close(); }

 private:
  struct Token {
    Location where;
    std::string_view text;
  };

  /// The parser tells only where a token ends. It starts after the separators and comments since the last one.
  Token take_token() {
    const std::string_view passed = text_.substr(offset_, input_.Tell() - offset_);
    size_t start = 0;
    while ((start = passed.find_first_not_of(" \t\n,:", start)) < passed.size() && passed[start] == '/') {
      start = passed[start + 1] == '/' ? passed.find('\n', start) : passed.find("*/", start + 2) + 2;
    }
    start = std::min(start, passed.size());
    Token token{read_up_to_.after(passed.substr(0, start)), passed.substr(start)};
    read_up_to_ = token.where.after(token.text);
    offset_ += passed.size();
    return token;
  }

  bool add_plain(Node::Kind kind) {
    const Token token = take_token();
    tree_.add({kind, token.where, std::string(token.text)});
    return true;
  }

  bool open(Node::Kind kind) {
    tree_.open(kind, take_token().where);
    return true;
  }

  bool close() {
    take_token();
    tree_.add(tree_.close());
    return true;
  }

  std::string_view text_;
  const rapidjson::MemoryStream& input_;
  size_t offset_ = 0;
  Location read_up_to_;
  TreeBuilder tree_;
};

/// Parses `text`, which is the source's text or a copy of the same length, so that offsets agree.
Node parse_json_text(const Source& source, std::string text, RepeatedKey repeated) {
  constexpr unsigned flags =
      rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag | rapidjson::kParseNumbersAsStringsFlag;
  text += '\n';  // a `//` comment must end with one
  rapidjson::MemoryStream input(text.data(), text.size());
  JsonEvents events(source, input, repeated);
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(input, events);
  if (result.IsError() && result.Code() != rapidjson::kParseErrorDocumentEmpty) {
    source.at(result.Offset())
        .fail(std::string("invalid JSON: ") + rapidjson::GetParseError_En(result.Code()),
              "Check the commas, quotes and brackets here and just above.");
  }
  return events.take_root();
}

/// Replaces each lone surrogate escape by U+FFFD. JavaScript writes one when it cuts a string inside a pair.
std::string without_lone_surrogates(std::string text) {
  for (size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    const std::string_view rest = std::string_view(text).substr(at);
    if (escaped_pair_at(rest)) {
      at += escape_length;
    } else if (escaped_surrogate_at(rest)) {
      text.replace(at, escape_length, "\\uFFFD");
    }
  }
  return text;
}

}  // namespace

Node parse_json(const Source& source) { return parse_json_text(source, source.text, RepeatedKey::is_an_error); }

Node parse_json_like_javascript(const Source& source) {
  return parse_json_text(source, without_lone_surrogates(source.text), RepeatedKey::replaces);
}

}  // namespace tenon::config
