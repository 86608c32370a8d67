#pragma once

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <tenon/sdk/testing.hpp>

#include "support/scratch.hpp"

namespace tenon::testing {

using sdk::testing::Connection;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Stdio : public ::testing::Test {
 protected:
  static const tenon_plugin* entry() {
    void* library = ::dlopen(TENON_STDIO_LIBRARY, RTLD_NOW);
    if (!library) throw std::runtime_error(::dlerror());  // NOLINT(concurrency-mt-unsafe): per thread in glibc
    return reinterpret_cast<decltype(&tenon_plugin_entry)>(::dlsym(library, TENON_ENTRY_NAME))();
  }

  static std::vector<std::string> stderr_of(const Connection& connection) {
    std::vector<std::string> lines;
    for (const auto& line : connection.endpoint.log.all()) {
      if (line.level == LogLevel::child_stderr) lines.push_back(line.text);
    }
    return lines;
  }

  json::Object settings(const std::string& program, const std::vector<std::string>& args = {},
                        const Pairs& env = {{"PATH", "/usr/bin:/bin"}}) const {
    json::Object entry;
    entry.add("program", program).add("args", args).add("env", json::Object().add_each(env));
    return entry.add("cwd", scratch.root().string());
  }

  Connection open(const json::Object& entry) const { return {host, "stdio", entry.raw()}; }
  Connection shell(const std::string& script) const { return open(settings("/bin/sh", {"-c", script})); }

  Scratch scratch;
  sdk::testing::FakeHost host{entry(), TENON_STDIO_DIRECTORY};
};

}  // namespace tenon::testing
