#include "kinds/pod_naming.h"
#include <fmt/core.h>
#include <algorithm>

namespace runlens {

NameShape RandomEnd() { return NameShape::Of(kRandomCharacters, kRandomLength, kRandomLength); }

std::vector<NameShape> Generated(const NameShape& stem) {
  std::vector<NameShape> names = stem.Cut(kMaxStem);
  for (NameShape& name : names) name = name + RandomEnd();
  return names;
}

void KnowAtBest(PodNaming& naming, NamesKnown known) { naming.known = std::max(naming.known, known); }

void OfPod(const PodMaker& pod, PodNaming& naming) { naming.patterns.push_back({pod.name.Regex()}); }

void OfReplicas(const PodMaker& maker, PodNaming& naming) {
  for (const NameShape& name : Generated(maker.name + "-")) naming.patterns.push_back({name.Regex(), maker.role});
}

void OfJob(const PodMaker& job, PodNaming& naming) {
  if (!job.is_indexed) {
    OfReplicas(job, naming);
    return;
  }
  const std::int64_t last = std::max<std::int64_t>(job.completions.value_or(100'000) - 1, 0);
  const std::size_t most_digits = std::to_string(last).size();
  const auto add = [&](const NameShape& stem, std::string_view indexes) {
    const std::string index = fmt::format("({}{})", job.first_rank < 0 ? "?:" : "", indexes);
    naming.patterns.push_back(
        {fmt::format("{}-{}-{}", stem.Regex(), index, RandomEnd().Regex()), job.role, job.first_rank});
  };
  if (!job.completions && job.name.longest() + most_digits + 2 <= kMaxStem) {
    add(job.name, "[0-9]+");
    return;
  }
  for (std::size_t digits = 1; digits <= most_digits; ++digits) {
    // The Job's name gives way to the index.
    for (const NameShape& stem : job.name.Cut(kMaxStem - digits - 2)) {
      add(stem, digits == 1 ? fmt::format("[0-{}]", std::min<std::int64_t>(last, 9))
                            : fmt::format("[1-9][0-9]{{{}}}", digits - 1));
    }
  }
}

}  // namespace runlens
