#include <dlfcn.h>

#include <string>
#include <tenon/error.hpp>

#include "os/shared_library.hpp"

namespace tenon::os {
namespace {

void* loaded_or_throw(void* result) {
  if (result) return result;
  const char* cause = ::dlerror();  // NOLINT(concurrency-mt-unsafe): each thread has its own
  throw Error(Status::unavailable, std::string("cannot load a library: ") + (cause ? cause : "a symbol is null"),
              "Install the package that has it.");
}

}  // namespace

SharedLibrary::SharedLibrary(const char* name) : handle_(loaded_or_throw(::dlopen(name, RTLD_NOW | RTLD_LOCAL))) {}

void* SharedLibrary::symbol(const char* name) const { return loaded_or_throw(::dlsym(handle_, name)); }

}  // namespace tenon::os
