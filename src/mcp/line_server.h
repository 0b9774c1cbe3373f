#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>

#include "base/io/byte_stream.h"
#include "mcp/call.h"

namespace runlens {

// Called for each request, from several threads. `stop` fires when the client cancels it.
using AskerFactory = std::function<Asker(std::stop_token stop)>;

// Answers each line of `input` with a line to the file descriptor `output`. Calls run side by side, so that a slow
// one holds up neither the others nor a ping. Returns when the input has ended and all of it is answered.
Result<void> ServeMcpLines(ByteStream& input, int output, const AskerFactory& make_asker, std::size_t max_bytes);

}  // namespace runlens
