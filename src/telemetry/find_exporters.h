#pragma once

#include <cstdint>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/text/text.h"

namespace runlens {

class KubernetesClient;

struct GpuExporter {
  std::string ns;
  std::string pod;
  std::int64_t port = 0;
};

struct ExporterSearch {
  std::string_view ns;    // Empty: all; or without the right to that, those that exporters are installed in by default.
  std::string_view node;  // Empty: all.
  bool wants_amd = false;  // Its label has no fixed value, which makes the search dearer.
  std::stop_token stop;
};

// One running exporter for each node that has any.
using ExportersByNode = std::map<Text, GpuExporter>;
Result<ExportersByNode> FindExporters(const KubernetesClient& client, const ExporterSearch& search);

}  // namespace runlens
