#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "metrics/exposition.h"

namespace runlens {

// One of Kueue's metrics, and its name in Datadog's Kueue integration. Dashboards rest on these: never rename.
struct CuratedMetric {
  enum class Rule : std::uint8_t {
    kAsIs,
    kByResource,  // The label "resource" becomes the end of the name.
    kAge,         // A Unix time becomes the seconds since.
  };

  std::string_view source;  // As Kueue exports it, a counter with its "_total".
  std::string_view name;    // Less "kueue.", and less the endings of a resource and of a type.
  MetricType type;          // The usual one. A scrape's own declaration decides.
  std::string_view unit;
  std::string_view labels;  // Kueue's names, separated by spaces, without "resource" and "replica_role".
  std::string_view help;
  Rule rule = Rule::kAsIs;

  bool is_kueues_own() const { return source.starts_with("kueue_") || source.starts_with("multikueue_"); }
  // Whether its label "name" is a LocalQueue's.
  bool is_of_local_queue() const { return source.starts_with("kueue_local_queue_"); }
};

std::span<const CuratedMetric> CuratedMetrics();
// The row for a Sample's family and type. Null for a metric that is not curated.
const CuratedMetric* FindCuratedMetric(std::string_view family, MetricType type);

}  // namespace runlens
