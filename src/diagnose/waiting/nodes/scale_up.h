#pragma once

#include "diagnose/inquiry.h"
#include "model/verdict.h"

namespace runlens {

// Makes `verdict`, on a pod that no node has room for, say whether the cluster autoscaler or Karpenter is adding one.
void AddWhatAutoscalerSays(const Inquiry& inquiry, const Pod& pod, Verdict& verdict);

}  // namespace runlens
