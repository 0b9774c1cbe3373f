#pragma once

#include "diagnose/inquiry.h"
#include "model/verdict.h"

namespace runlens {

// Makes `verdict`, on a pod that no node has room for, say why the cluster autoscaler or Karpenter added none.
void AddFailedScaleUp(const Inquiry& inquiry, const Pod& pod, Verdict& verdict);

}  // namespace runlens
