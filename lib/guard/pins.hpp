#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <tenon/endpoint.hpp>
#include <tenon/guards.hpp>
#include <vector>

namespace tenon::guard {

/// The definitions of one server's tools as they were first seen, or last accepted. Safe with several processes.
class Pins {
 public:
  struct Finding {
    ToolChange change;
    bool was_read_only = false;
    bool is_news = false;  ///< It has not been found before.
  };

  Pins(std::string server, std::filesystem::path file, bool holds_changes, bool writable)
      : server_(std::move(server)), file_(std::move(file)), holds_changes_(holds_changes), writable_(writable) {}

  /// Pins what is seen for the first time, and returns the tools that differ from their pins.
  std::vector<Finding> compare(const std::vector<Tool>& tools, Endpoint log) const;

  /// The same, but nothing is pinned.
  std::vector<Finding> differences(const std::vector<Tool>& tools) const;

  const std::filesystem::path& file() const { return file_; }

  /// What earlier comparisons found, and nobody has accepted.
  std::vector<ToolChange> pending() const;

  /// Returns false if that change is no longer the pending one.
  bool accept(const ToolChange& change) const;

 private:
  /// Both are definitions as JSON, or empty.
  struct Pin {
    std::string accepted;
    std::string pending;
  };
  struct Contents {
    bool exists = false;
    bool is_damaged = false;
    std::map<std::string, Pin> pins;
  };

  Contents read() const;
  void write(const Contents& contents) const;
  /// Returns whether `contents` changed.
  bool update(Contents& contents, const std::vector<Tool>& tools, std::vector<Finding>& findings) const;
  ToolChange change_of(const std::string& tool, const Pin& pin) const;

  const std::string server_;
  const std::filesystem::path file_;
  const bool holds_changes_;
  const bool writable_;
};

}  // namespace tenon::guard
