#pragma once

#include <tenon/error.hpp>
#include <type_traits>
#include <utility>

namespace tenon {

/// The value of a std::optional that has one for a reason that the code nearby does not show. If it has none after all,
/// this throws Status::internal, which fails one request, where `*` would be undefined behaviour.
template <class Optional>
decltype(auto) engaged(Optional&& optional) {
  if (!optional) throw Error(Status::internal, "a value is missing that Tenon should have set");
  if constexpr (std::is_lvalue_reference_v<Optional>) {
    return *optional;
  } else {
    return std::move(*optional);
  }
}

}  // namespace tenon
