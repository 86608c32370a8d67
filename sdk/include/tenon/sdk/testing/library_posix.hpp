#pragma once

#include <dlfcn.h>

#include <string>
#include <tenon/error.hpp>

namespace tenon::sdk::testing {

/// The entry of a built plugin, for FakeHost. As in Tenon, the library is never unloaded.
inline const tenon_plugin* load(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = handle ? dlsym(handle, TENON_ENTRY_NAME) : nullptr;
  if (!entry) throw Error(Status::not_found, dlerror());  // NOLINT(concurrency-mt-unsafe): its state is per thread
  return reinterpret_cast<decltype(&tenon_plugin_entry)>(entry)();
}

}  // namespace tenon::sdk::testing
