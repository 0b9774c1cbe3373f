#pragma once

#include <string_view>

namespace runlens {

// How the note begins that a snapshot of chosen runs stores about the runs it leaves out. Those that it has are whole.
inline constexpr std::string_view kSelectionNote = "the snapshot was taken for ";

}  // namespace runlens
