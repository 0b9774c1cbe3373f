#pragma once

#include <cstdint>
#include <string_view>

#include "schema/schema.h"

namespace runlens {

// Reads the described fields of one protobuf message in place. Faults go to `reading.problem`.
void WalkProtobuf(const Message& message, std::string_view bytes, void* target, Reading& reading);

// The last length-delimited field `number` of a message. Empty if there is none, or the message is damaged.
std::string_view ProtobufField(std::string_view message, std::uint32_t number);

}  // namespace runlens
