#include "admission/doubt.h"

#include <algorithm>

namespace runlens {

bool AnyIsDecisive(std::span<const Doubt> doubts) { return std::ranges::any_of(doubts, &Doubt::is_decisive); }

}  // namespace runlens
