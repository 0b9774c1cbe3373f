#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "metrics/series.h"

namespace runlens {

// "kueue_admitted_workloads_total" for the counter "kueue.admitted.workloads".
std::string PrometheusName(std::string_view curated_name, MetricType type);

// Writes the Prometheus text format. Series can come in any order: each metric's are kept together.
class PrometheusWriter {
 public:
  using Values = std::initializer_list<std::string_view>;

  // Each series that is added from now on gets the label "cluster".
  void SetCluster(std::string_view name);
  // `name` is a row of OwnPrometheusMetrics, and `labels` are the values of that row's labels.
  void Add(std::string_view name, Values labels, double value) { Add(name, labels, {Point{.value = value}}); }
  void Add(std::string_view name, Values labels, const std::vector<Point>& points);
  // Each series gets the label "endpoint", unless that is empty. A gauge that is not finite is left out.
  void AddFamilies(const std::vector<MetricFamily>& families, std::string_view endpoint);

  std::string Finish() const;

 private:
  struct Block {
    MetricType type;
    std::string text;
  };

  // Null if the name is taken by another type.
  std::string* BlockOf(const std::string& name, MetricType type, std::string_view help);

  std::string cluster_label_;
  std::map<std::string, Block> blocks_;
};

}  // namespace runlens
