// Carries texts and errors over the C boundary, in both directions.
#pragma once

#include <tenon/abi.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tenon/call.hpp>
#include <tenon/error.hpp>
#include <utility>
#include <vector>

namespace tenon {

/// Names with values, in order. A name may repeat.
using Pairs = std::vector<std::pair<std::string, std::string>>;

}  // namespace tenon

namespace tenon::bridge {

inline tenon_str to_abi(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view from_abi(tenon_str text) { return {text.data, text.size}; }

/// The result borrows from `pairs`.
inline std::vector<tenon_pair> to_abi(const Pairs& pairs) {
  std::vector<tenon_pair> borrowed;
  borrowed.reserve(pairs.size());
  for (const auto& [name, value] : pairs) borrowed.push_back({to_abi(name), to_abi(value)});
  return borrowed;
}

inline Pairs from_abi(const tenon_pair* pairs, size_t count) {
  Pairs copied;
  copied.reserve(count);
  for (const tenon_pair& pair : std::span(pairs, count)) {
    copied.emplace_back(from_abi(pair.name), from_abi(pair.value));
  }
  return copied;
}

/// The result borrows from `error`.
inline tenon_failure to_abi(const Error& error) {
  return {sizeof(tenon_failure),
          error.not_run ? TENON_FAILURE_NOT_RUN : 0U,
          static_cast<int32_t>(error.stage),
          error.http_status,
          to_abi(error.message),
          to_abi(error.hint),
          to_abi(error.detail)};
}

inline Error from_abi(tenon_status status, const tenon_failure* failure) {
  if (!failure) return {static_cast<Status>(status), "the plugin failed and gave no reason"};
  Error error(static_cast<Status>(status), std::string(from_abi(failure->message)),
              std::string(from_abi(failure->hint)));
  error.stage = static_cast<Stage>(failure->stage);
  error.detail = from_abi(failure->detail);
  error.http_status = failure->http_status;
  error.not_run = (failure->flags & TENON_FAILURE_NOT_RUN) != 0;
  return error;
}

/// A text for which there is no memory is left empty.
inline tenon_out into(std::string& text) {
  return {&text, [](void* ctx, tenon_str value) noexcept {
            try {
              *static_cast<std::string*>(ctx) = from_abi(value);
            } catch (const std::bad_alloc&) {
              static_cast<std::string*>(ctx)->clear();
            }
          }};
}

inline tenon_pairs_out into(Pairs& pairs) {
  return {&pairs, [](void* ctx, tenon_pair pair) noexcept {
            static_cast<Pairs*>(ctx)->emplace_back(from_abi(pair.name), from_abi(pair.value));
          }};
}

inline void put(tenon_out out, std::string_view text) { out.put(out.ctx, to_abi(text)); }

inline void put(tenon_pairs_out out, const Pairs& pairs) {
  for (const auto& [name, value] : pairs) out.add(out.ctx, {to_abi(name), to_abi(value)});
}

// The two functions for failures are out of line, and the failure is on the heap, to keep the stack of a waiting call
// small.

[[noreturn, gnu::noinline]] inline void throw_failure(tenon_status status, Error* explained) {
  if (!explained) throw from_abi(status, nullptr);
  explained->status = static_cast<Status>(status);
  throw std::move(*explained);
}

/// For a handler: explains the exception to the caller, and returns its status.
[[gnu::noinline]] inline tenon_status report_exception(const tenon_call* call) noexcept {
  const auto report = [call](const Error& error) {
    const tenon_failure failure = to_abi(error);
    call->fail(call->failure_ctx, &failure);
    return static_cast<tenon_status>(error.status);
  };
  try {
    throw;
  } catch (const Error& error) {
    return report(error);
  } catch (const std::bad_alloc&) {
    return report(Error(Status::internal, "out of memory"));
  } catch (const std::exception& error) {
    return report(Error(Status::internal, error.what()));
  } catch (...) {
    return report(Error(Status::internal, "an exception of unknown type was thrown"));
  }
}

/// The calling side: runs `slot(const tenon_call*)` and throws the failure that it returns.
template <class Slot>
void invoke(Call call, Slot&& slot) {
  std::unique_ptr<Error> explained;
  const tenon_call& outer = *call.abi();
  const tenon_call inner{sizeof(tenon_call),
                         outer.flags,
                         outer.ctx,
                         outer.remaining_ms,
                         outer.cancelled,
                         outer.on_cancel,
                         outer.off_cancel,
                         outer.pause,
                         &explained,
                         [](void* ctx, const tenon_failure* failure) noexcept {
                           *static_cast<std::unique_ptr<Error>*>(ctx) =
                               std::make_unique<Error>(from_abi(TENON_INTERNAL, failure));
                         }};
  const tenon_status status = slot(&inner);
  if (status != TENON_OK) throw_failure(status, explained.get());
}

/// The called side: runs `body()` and turns what it throws into a status.
template <class Body>
tenon_status guard(const tenon_call* call, Body&& body) noexcept {
  try {
    body();
    return TENON_OK;
  } catch (...) {
    return report_exception(call);
  }
}

}  // namespace tenon::bridge
