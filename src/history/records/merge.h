#pragma once

#include "history/records/record.h"

namespace runlens {

// Adds a later observation, note or merger of them to `record`. Facts are known by the identity and times of their
// objects, so adding the same twice, as two replicas do, changes nothing.
void MergeInto(RunRecord& record, RunRecord later);

// Drops the oldest of a long-lived run's gone pods, moments and waits.
void TrimRecord(RunRecord& record);

// Whether `a` should stay when `b` is reached later, because the evidence has gone in between.
bool OutlastsVerdict(const FailureRecord& a, const FailureRecord& b);

}  // namespace runlens
