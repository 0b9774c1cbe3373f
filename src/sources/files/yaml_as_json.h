#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "base/io/byte_stream.h"

namespace runlens {

// The documents of `yaml` as concatenated JSON. A long list as kubectl writes it is converted some items at a
// time. Lines of kubectl's chatter go to `on_chatter` instead. `yaml` must outlive the result.
std::unique_ptr<ByteStream> YamlAsJson(ByteStream& yaml, std::function<void(std::string_view)> on_chatter);

}  // namespace runlens
