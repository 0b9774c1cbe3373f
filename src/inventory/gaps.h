#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "inventory/scope.h"
#include "inventory/visibility.h"
#include "model/batch.h"

// What the inventory lacks, judged from the coverage of its collections.
namespace runlens {

// kCurrent also asks that the list is not one that may be partial.
enum class Freshness : std::uint8_t { kCurrent, kAny };

// Whether `wanted` was read, by itself or with all namespaces. An empty resource means each resource of its kind.
bool Covers(std::span<const Coverage> coverage, const Collection& wanted, Freshness freshness);

// A line for each cause that keeps objects of `kinds` out of an answer about `scope`,
// naming what it keeps out; and one for each odd object that was skipped.
std::vector<std::string> DescribeGaps(std::span<const Coverage> coverage, std::span<const Kind> kinds,
                                      const Scope& scope, Time now);

// Without the collections and the skipped objects that `visibility` hides. A failure to read nodes or queues stays,
// since verdicts rest on them.
std::vector<Coverage> NarrowCoverage(std::span<const Coverage> coverage, const Visibility& visibility);

}  // namespace runlens
