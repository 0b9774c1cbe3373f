#include "queues/kueue_settings.h"

namespace runlens {

const KueueSettings* FindKueueSettings(const Snapshot& snapshot) {
  // Of two, nothing says which one the controller was started with.
  const std::vector<const KueueConfig*> configs = snapshot.All<KueueConfig>();
  return configs.size() == 1 ? &configs.front()->settings : nullptr;
}

const KueueSettings& UsualKueueSettings() {
  // Those of Kueue's own example. They decide only how fast the order changes.
  static const KueueSettings kUsual{.usage_half_life = std::chrono::hours(168),
                                    .usage_sampling_interval = std::chrono::minutes(5)};
  return kUsual;
}

}  // namespace runlens
