#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace runlens {

// The API group that people mean by a kind's name alone: "batch" for "Job". Nothing for a name that has none.
std::optional<std::string_view> UsualGroupOf(std::string_view kind);

// A kind as kubectl takes it: "job", or outside its usual group "job.batch.volcano.sh".
std::string KindAsTyped(std::string_view kind, std::string_view group);

}  // namespace runlens
