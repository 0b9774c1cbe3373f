#include "logs/sweeps/sweep_selector.h"

#include <algorithm>
#include <utility>

namespace runlens {

LogSelector SelectorOfSweep(std::vector<LogSelector> runs) {
  LogSelector sweep;
  std::set<std::string, std::less<>> namespaces;
  std::set<std::pair<Text, Text>> pods;
  for (LogSelector& run : runs) {
    // Runs of OpenRL can share pods, whose lines must come once.
    std::erase_if(run.pods,
                  [&](const RunPod& member) { return !pods.emplace(member.pod->ns, member.pod->name).second; });
    sweep.not_before = namespaces.empty() ? run.not_before : std::min(sweep.not_before, run.not_before);
    namespaces.insert(run.ns);
    sweep.pods.insert(sweep.pods.end(), run.pods.begin(), run.pods.end());
    sweep.patterns.insert(sweep.patterns.end(), run.patterns.begin(), run.patterns.end());
  }
  if (namespaces.size() == 1) sweep.ns = *namespaces.begin();
  sweep.readable = std::move(namespaces);
  sweep.runs = std::move(runs);
  return sweep;
}

}  // namespace runlens
