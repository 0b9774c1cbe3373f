#include "net/curl_waits.h"

#include <algorithm>
#include <string>

namespace runlens {
namespace {

int WholeMilliseconds(Duration duration) {
  return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(duration).count());
}

std::string FormatLimit(Duration limit) {
  return limit < 1s ? fmt::format("{}ms", WholeMilliseconds(limit)) : FormatAge(limit);
}

}  // namespace

void WaitForNetwork(CURLM* multi, Duration longest, const std::stop_token& stop) {
  const std::stop_callback wake(stop, [multi] { curl_multi_wakeup(multi); });
  curl_multi_poll(multi, nullptr, 0, WholeMilliseconds(std::max<Duration>(0s, longest)), nullptr);
}

Duration TimeLeft(Duration limit, std::chrono::steady_clock::time_point since) {
  if (limit == Duration::zero()) return 1h;
  return std::min<Duration>(limit - (std::chrono::steady_clock::now() - since), 1h);
}

Error TimedOut(Duration limit) { return {Code::kUnavailable, "timed out after " + FormatLimit(limit)}; }

Error NothingArrived(Duration limit) {
  return {Code::kUnavailable, "timed out: nothing arrived for " + FormatLimit(limit)};
}

}  // namespace runlens
