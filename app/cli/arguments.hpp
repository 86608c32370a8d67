// Parses the arguments of `tenon call` and `tenon prompt`.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <tenon/bridge.hpp>
#include <tenon/json.hpp>
#include <vector>

namespace tenon::cli {

/// A tool's arguments, given as `k=v k:=JSON k@=FILE`. Errors never quote a value: it may be a secret.
class Arguments {
 public:
  /// Gives the content of a file, or of stdin for "-".
  using Reader = std::function<std::string(const std::string& path)>;

  /// Checks all that needs no schema, so that a mistake starts no server. `object` is the value of --args,
  /// over whose members the words are laid. Throws Status::invalid.
  Arguments(std::span<const std::string> words, std::optional<std::string> object, const Reader& read);

  /// The JSON object. Text that the schema allows as a string stays one. Throws Status::invalid.
  std::string typed_by(json::View input_schema) const;

  /// For a prompt, whose arguments are all strings. Throws Status::invalid.
  Pairs as_texts() const;

 private:
  struct Assignment {
    std::string name;
    std::string value;
    bool is_json = false;
  };

  static Assignment parse(const std::string& word, const Reader& read);

  std::string object_ = "{}";
  std::vector<Assignment> assignments_;
};

}  // namespace tenon::cli
