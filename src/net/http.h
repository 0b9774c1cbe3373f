#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

// What the HTTP client and server share.
namespace runlens {

// Headers or query parameters, in order. A name can repeat.
using Fields = std::vector<std::pair<std::string, std::string>>;

// The first header called `name`, in any case. Empty if there is none.
std::string_view FindHeader(const Fields& headers, std::string_view name);

// Escapes all but unreserved characters, so that the result stays one path segment or one query value.
std::string EscapeUrl(std::string_view text);
Result<std::string> UnescapeUrl(std::string_view text);
// "a=1&b=2", escaped. Also the body of a form.
std::string EncodeQuery(const Fields& parameters);
Result<Fields> ParseQuery(std::string_view query);

// What an unsuccessful HTTP status means to a caller, and the reverse.
Code CodeOfStatus(int status);
int StatusOfCode(Code code);

}  // namespace runlens
