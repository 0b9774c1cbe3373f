#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "logs/archives/archive.h"

namespace runlens {

// What a shipper calls things.
struct LokiNames {
  std::string ns;
  std::string pod;
  std::string container;
  std::string node;
};

// One way in which the lines of a query may be labelled.
struct LokiStreams {
  LokiNames names;
  std::string logql;
};

// Turns queries into LogQL. Loki answers a wrong label name with no lines, so where the settings leave the names or
// their placement open, there are several queries to try.
class LokiLabels {
 public:
  // The values of --loki-labels and --loki-selector.
  static Result<LokiLabels> Parse(std::string_view labels, std::string_view selector);

  // The likeliest first.
  std::vector<LokiStreams> Candidates(const ArchiveScan& scan) const;

 private:
  std::string Streams(std::string_view matchers) const;

  std::vector<LokiNames> schemes_;
  std::string fixed_matchers_;  // `, cluster="east"`
};

// The names under which a pod's `openrl_client` label arrives.
inline constexpr std::string_view kLokiClientLabels[] = {"openrl_client", "k8s_pod_openrl_client",
                                                         "k8s_pod_label_openrl_client"};

// `name="value"`, or with another `op`.
std::string LokiMatcher(std::string_view name, std::string_view op, std::string_view value);

}  // namespace runlens
