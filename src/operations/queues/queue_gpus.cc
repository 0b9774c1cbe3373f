#include "operations/queues/queue_gpus.h"

#include "base/text/strings.h"
#include "base/text/wording.h"

namespace runlens {
namespace {

template <typename Sum>
struct Term {
  Amount Sum::* amount;
  std::string_view key;
  std::string_view words;  // Empty for what is not a part of the sum.
  bool is_said_when_zero = false;
};

constexpr Term<NodeGpuSum> kNodeTerms[] = {
    {&NodeGpuSum::capacity, "capacity"},
    {&NodeGpuSum::running, "running", "running", true},
    {&NodeGpuSum::starting, "starting", "starting"},
    {&NodeGpuSum::stopping, "stopping", "stopping"},
    {&NodeGpuSum::failing, "failing", "held by failing runs"},
    {&NodeGpuSum::outside_queues, "outside_queues", "held outside any queue"},
    {&NodeGpuSum::unusable, "unusable", "unusable"},
    {&NodeGpuSum::free, "free", "free", true},
    {&NodeGpuSum::overcommitted, "overcommitted"},
};

constexpr Term<QuotaGpuSum> kQuotaTerms[] = {
    {&QuotaGpuSum::reserved, "reserved"},
    {&QuotaGpuSum::on_nodes, "on_nodes", "on nodes", true},
    {&QuotaGpuSum::unschedulable, "unschedulable", "reserved for runs that cannot be scheduled"},
    {&QuotaGpuSum::awaiting_checks, "awaiting_checks", "awaiting admission checks"},
    {&QuotaGpuSum::without_pods, "without_pods", "with no pod to use them"},
    {&QuotaGpuSum::on_workers, "on_workers"},
};

template <typename Sum, typename Terms>
std::string Parts(const Sum& sum, const Terms& terms) {
  std::vector<std::string> parts;
  for (const Term<Sum>& term : terms) {
    const Amount amount = sum.*term.amount;
    if (!term.words.empty() && (amount > 0 || term.is_said_when_zero)) {
      parts.push_back(fmt::format("{} {}", amount, term.words));
    }
  }
  return Join(parts, " + ");
}

template <typename Sum, typename Terms>
void WriteSum(JsonWriter& json, const std::optional<Sum>& sum, const Terms& terms) {
  if (!sum) {
    json.Null();
    return;
  }
  json.BeginObject();
  for (const Term<Sum>& term : terms) json.Field(term.key, (*sum).*term.amount);
  json.EndObject();
}

}  // namespace

QueueGpus QueueGpus::Of(const Snapshot& snapshot) {
  QueueGpus gpus;
  if (!snapshot.WasRead(Kind::kPod)) return gpus;
  if (snapshot.WasRead(Kind::kNode)) gpus.nodes = SumNodeGpus(snapshot);
  gpus.slices = snapshot.gpus().slices;
  if (snapshot.WasRead(Kind::kClusterQueue) && snapshot.WasRead(Kind::kWorkload)) gpus.quota = SumQuotaGpus(snapshot);
  return gpus;
}

std::vector<std::string> QueueGpus::InWords() const {
  std::vector<std::string> lines;
  if (nodes && nodes->capacity + nodes->overcommitted > 0) {
    const Amount over = nodes->overcommitted;
    lines.push_back(fmt::format("{} = {}{}", Count(nodes->capacity, "GPU"), Parts(*nodes, kNodeTerms),
                                over == 0 ? "" : fmt::format(" - {} that their nodes no longer have", over)));
    if (slices > 0) lines.back() += fmt::format(", counting {} of a card", Count(slices, "slice"));
  }
  if (quota && quota->reserved > 0) {
    lines.push_back(fmt::format("{} of quota in use = {}", Count(quota->reserved, "GPU"), Parts(*quota, kQuotaTerms)));
    if (quota->on_workers > 0)
      lines.back() += fmt::format(" here, of which {} are on MultiKueue's workers", quota->on_workers);
  }
  return lines;
}

void QueueGpus::Write(JsonWriter& json) const {
  WriteSum(json.Key("gpus"), nodes, kNodeTerms);
  WriteSum(json.Key("gpu_quota"), quota, kQuotaTerms);
}

}  // namespace runlens
