#pragma once

#include "history/records/record.h"

// A stored verdict was spoken at the failure. These retell it for a later reader.
namespace runlens {

// Without what no longer holds, and with what only the record knows.
Verdict InHindsight(const FailureRecord& failure, const RunRecord& record);

// For the verdict on what came after it.
Evidence EvidenceOfEarlierFailure(const FailureRecord& failure);

}  // namespace runlens
