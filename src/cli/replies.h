#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "base/io/byte_stream.h"
#include "base/json/json.h"
#include "base/time.h"
#include "cli/output.h"

// Reading an operation's reply, which is the same whether it was made here or by a server.
namespace runlens {

// Hands each element of the array `rows_key` to `on_row`, one at a time, and returns the rest of the reply.
Result<Json> ReadRows(ByteStream& reply, std::string_view rows_key, const std::function<void(const Json&)>& on_row);
// For a small reply.
Result<Json> ReadReply(ByteStream& reply);

// Prints the reply as "json" or "yaml", a row of `rows_key` at a time, and returns the rest of it.
Result<Json> PrintDocument(ByteStream& reply, std::string_view rows_key, std::string_view format, Output& out);
inline bool IsDocumentFormat(std::string_view format) { return format == "json" || format == "yaml"; }

// A warning on standard error for each of the reply's `errors`, after what `out` holds so far.
Result<void> WarnOfErrors(const Json& reply, Output& out);

// An error if the reply says that no source was `available`.
Result<void> CheckAvailable(const Json& reply);
Time ObservedAt(const Json& reply);

// Unix seconds as RFC 3339, and nothing for null.
std::string PlainTime(const Json& seconds);
// A string as it is, a number or a boolean as written, and nothing for null.
std::string PlainText(const Json& value);
std::vector<std::string> StringsOf(const Json& array);

}  // namespace runlens
