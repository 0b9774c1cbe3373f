#pragma once

#include <optional>
#include "diagnose/inquiry.h"
#include "model/verdict.h"

namespace runlens {

// For an ended run that is long past its grace period.
std::optional<Verdict> DeletionIsStuck(const Inquiry& inquiry);

// Says the same beside the verdict on a run that had failed before it was deleted, or that waits to replace such a pod.
void AddOverdueDeletion(const Inquiry& inquiry, Verdict& verdict);

}  // namespace runlens
