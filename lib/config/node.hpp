// The tree that every config file is parsed into, whatever its syntax. Each part records where it was written.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <tenon/error.hpp>
#include <vector>

namespace tenon::config {

/// A Location is a position in a config file.
struct Location {
  std::shared_ptr<const std::string> file;
  size_t line = 1;
  size_t column = 1;

  /// Returns the position just after `text`, if `text` starts here.
  Location after(std::string_view text) const;

  /// Returns `file:line:column: message`.
  std::string format_message(std::string_view message) const;

  [[noreturn]] void fail(std::string_view cause, std::string hint = {}, Status status = Status::invalid) const;
};

struct Entry;

/// A Node is one value of a config file: a null, a scalar, a list or a map.
struct Node {
  enum class Kind : uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  Location where;
  std::string text;  ///< Of a scalar. For a null, its spelling: `~`, `null` or nothing.
  bool quoted = false;
  std::vector<Node> items;
  std::vector<Entry> entries;  ///< In the order written. No key comes twice.
};

/// An Entry is one key of a map, with its value.
struct Entry {
  std::string key;
  Location where;
  Node value;
};

/// Converts a tree to JSON. An unquoted scalar that spells a number or a boolean becomes one. Others are strings.
std::string to_json(const Node& node);

/// Returns a key in quotes, for a message. It is cut where it stops looking like a name, because a typo such as
/// `{TOKEN=abc}` puts a value into the key.
std::string shown_key(std::string_view key);

enum class RepeatedKey : uint8_t { is_an_error, replaces };

/// A TreeBuilder makes a tree of Nodes from a parser's events. In a map, keys and values are added alternately.
class TreeBuilder {
 public:
  static constexpr size_t max_depth = 64;

  explicit TreeBuilder(RepeatedKey repeated = RepeatedKey::is_an_error) : repeated_(repeated) {}

  [[noreturn]] static void fail_too_deep(const Location& where);

  void open(Node::Kind kind, Location where);
  /// Finishes the innermost open list or map and returns it. The caller must still add() it.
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
