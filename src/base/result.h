#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <utility>

namespace runlens {

// What a caller can do about an error. Front ends turn it into an exit code or an HTTP status.
enum class Code : std::uint8_t {
  kInvalid,  // Bad usage or unreadable input.
  kNotFound,
  kAmbiguous,
  kUnauthenticated,
  kForbidden,
  kExpired,  // A resource version or page token that is too old: start over.
  kRateLimited,
  kUnavailable,  // Unreachable, timed out or broken off: trying again may help.
  kCancelled,
  kInternal,
};

// The stable name of `code` in an API refusal, such as "not_found".
std::string_view CodeName(Code code);

// Whether the question is at fault, and not what should have answered it.
inline bool IsAboutTheQuestion(Code code) {
  return code == Code::kInvalid || code == Code::kNotFound || code == Code::kAmbiguous;
}
inline bool IsDenial(Code code) { return code == Code::kUnauthenticated || code == Code::kForbidden; }
// Whether the same request can succeed later.
inline bool IsRetryable(Code code) { return code == Code::kUnavailable || code == Code::kRateLimited; }

struct Error {
  Code code = Code::kInternal;
  std::string message;  // Says what we were doing and to what. Never holds a secret.
};

template <typename T>
using Result = tl::expected<T, Error>;
using Failure = tl::unexpected<Error>;

template <typename... Args>
Failure Fail(Code code, fmt::format_string<Args...> format, Args&&... args) {
  return Failure(Error{code, fmt::format(format, std::forward<Args>(args)...)});
}

// Keeps the code of `error` and puts what only this layer knows before its message.
template <typename... Args>
Failure Wrap(const Error& error, fmt::format_string<Args...> format, Args&&... args) {
  return Failure(Error{error.code, fmt::format(format, std::forward<Args>(args)...) + ": " + error.message});
}

}  // namespace runlens

// Returns the error of a `Result` from the enclosing function, unchanged.
#define RETURN_IF_ERROR(result)                                   \
  do {                                                            \
    if (const auto& checked_result = (result); !checked_result) { \
      return ::runlens::Failure(checked_result.error());          \
    }                                                             \
  } while (false)
