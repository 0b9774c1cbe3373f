#pragma once

#include <vector>

#include "base/io/byte_stream.h"
#include "base/result.h"
#include "model/gpu_series.h"
#include "model/pod.h"

namespace runlens {

// The devices that pods hold in one scrape of an exporter, each measure with one point at `now`.
Result<std::vector<GpuDevice>> ParseGpuScrape(ByteStream& scrape, Time now);

// The recent scrapes of one node. A series keeps a bounded number of points, and equal values share one, so an idle
// stretch is known in full however long it is. Not thread-safe.
class GpuWindow {
 public:
  static constexpr std::size_t kMostPoints = 128;
  // Between scrapes that are further apart, nothing is known.
  static constexpr Duration kLongestGap = 10min;

  void Add(std::vector<GpuDevice> scrape, Time now);
  // From when `pod` started.
  std::vector<GpuDevice> DevicesOf(const Pod& pod) const;

 private:
  std::vector<GpuDevice> devices_;
};

}  // namespace runlens
