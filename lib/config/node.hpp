// A config file as a tree that knows where each part was written, whatever the file's syntax.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <tenon/error.hpp>
#include <vector>

namespace tenon::config {

struct Location {
  std::shared_ptr<const std::string> file;
  size_t line = 1;
  size_t column = 1;

  /// Where one is after reading `text` from here.
  Location after(std::string_view text) const;

  /// `file:line:column: message`
  std::string say(std::string_view message) const;

  [[noreturn]] void fail(std::string_view cause, std::string hint = {}, Status status = Status::invalid) const;
};

struct Entry;

struct Node {
  enum class Kind : uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  Location where;
  std::string text;  ///< Of a scalar. For a null, its spelling: `~`, `null` or nothing.
  bool quoted = false;
  std::vector<Node> items;
  std::vector<Entry> entries;  ///< In the order written. No key comes twice.
};

struct Entry {
  std::string key;
  Location where;
  Node value;
};

/// Plain scalars that spell a JSON number or a boolean become one. All others are strings.
std::string to_json(const Node& node);

/// A key in quotes, for a message. It is cut where it stops looking like a name, because a slip such
/// as `{TOKEN=abc}` puts a value into the key.
std::string shown_key(std::string_view key);

enum class RepeatedKey : uint8_t { is_an_error, replaces };

/// Makes a tree from a parser's events. In a map, keys and values are added by turns.
class TreeBuilder {
 public:
  static constexpr size_t max_depth = 64;

  explicit TreeBuilder(RepeatedKey repeated = RepeatedKey::is_an_error) : repeated_(repeated) {}

  [[noreturn]] static void fail_too_deep(const Location& where);

  void open(Node::Kind kind, Location where);
  /// The innermost open list or map, finished. It has yet to be added.
  Node close();
  void add(Node node);

  size_t depth() const { return open_.size(); }
  bool expects_key() const;
  Node take_root() { return std::move(root_); }

 private:
  struct Frame {
    Node node;
    bool has_key = false;
    bool merges = false;  ///< It has a plain `<<` key.
  };

  RepeatedKey repeated_;
  std::vector<Frame> open_;
  Node root_;
};

}  // namespace tenon::config
