#pragma once

namespace tenon::os {

/// A SharedLibrary is a library of the system that is loaded only when it is needed. It is never unloaded.
class SharedLibrary {
 public:
  /// Throws Status::unavailable if it is not installed.
  explicit SharedLibrary(const char* name);

  /// Throws Status::unavailable if there is no function of that name.
  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  void* symbol(const char* name) const;

  void* handle_;
};

}  // namespace tenon::os

/// Declares a member that points to the C function `name` of the SharedLibrary `library`.
#define TENON_IMPORT(library, name) decltype(&::name) const name = (library).function<decltype(::name)>(#name)
