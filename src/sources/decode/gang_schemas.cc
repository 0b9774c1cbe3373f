#include <algorithm>
#include <optional>
#include <vector>
#include "model/gang.h"
#include "schema/common_fields.h"
#include "sources/decode/schemas.h"

namespace runlens {

namespace {

template <GangScheduler kScheduler>
bool MarkGang(Gang& gang, Reading& /*reading*/) {
  gang.scheduler = kScheduler;
  if (gang.queue.empty() && kScheduler == GangScheduler::kVolcano) gang.queue = "default";
  return true;
}

Table<Gang> GangSpecFields() {
  const auto policy = Fields<Gang>(Nest("gang", Fields<Gang>(Read<&Gang::min_member>("minCount"))));
  return Fields<Gang>(Read<&Gang::queue>("queue"), Read<&Gang::min_member>("minMember"),
                      Read<&Gang::min_resources>("minResources"), Nest("schedulingPolicy", policy));
}

template <GangScheduler kScheduler>
ObjectSchema GangSchema(Table<Gang> status) {
  return SchemaOf<Gang, MarkGang<kScheduler>>(
      Fields<Gang>(Metadata(), Nest("spec", GangSpecFields()), Nest("status", status)));
}

Table<Gang> PhaseAndConditions() { return Fields<Gang>(Read<&Gang::phase>("phase"), Conditions()); }

GangQuota& QuotaFor(GangQueue& queue, std::string_view resource) {
  const auto found = std::ranges::find(queue.quotas, Text(resource), &GangQuota::resource);
  return found != queue.quotas.end() ? *found : queue.quotas.emplace_back(GangQuota{.resource = resource});
}

double ReadFraction(std::string_view quantity, Reading& reading) {
  const std::optional<double> number = ParseQuantity(quantity);
  if (!number) reading.Complain("quota", "is not a quantity");
  return number.value_or(0);
}

// A map from resources to quantities.
template <auto kMember>
auto Amounts(std::string_view name) {
  const auto store = [](GangQueue& queue, const FieldValue& value, Reading& reading) {
    QuotaFor(queue, value.key).*kMember = ReadFraction(value.text, reading);
  };
  return Call(name, 0, Field::Shape::kQuantity, store).Map();
}

template <GangScheduler kScheduler>
bool FinishGangQueue(GangQueue& queue, Reading& /*reading*/) {
  queue.scheduler = kScheduler;
  std::ranges::sort(queue.quotas, {}, &GangQuota::resource);
  return true;
}

// KAI writes plain numbers: GPUs, millicores and megabytes. -1 is unlimited, and what is absent is 0.
struct KaiBounds {
  QuantityText quota;
  QuantityText limit;
};

struct KaiQueueDraft : GangQueue {
  KaiBounds gpu;
  KaiBounds cpu;
  KaiBounds memory;
};

bool FinishKaiQueue(KaiQueueDraft& queue, Reading& reading) {
  const auto convert = [&](const KaiBounds& bounds, std::string_view resource, double unit) {
    const auto read = [&](const Text& number) -> std::optional<double> {
      if (number.view().starts_with('-')) return std::nullopt;
      return number.empty() ? 0 : ReadFraction(number, reading) * unit;
    };
    GangQuota& quota = QuotaFor(queue, resource);
    quota.guaranteed = read(bounds.quota.text);
    quota.limit = read(bounds.limit.text);
  };
  convert(queue.gpu, "nvidia.com/gpu", 1);
  convert(queue.cpu, "cpu", 1e-3);
  convert(queue.memory, "memory", 1e6);
  return FinishGangQueue<GangScheduler::kKai>(queue, reading);
}

}  // namespace

ObjectSchema VolcanoGangSchema() { return GangSchema<GangScheduler::kVolcano>(PhaseAndConditions()); }

ObjectSchema OtherGangSchema() { return GangSchema<GangScheduler::kOther>(PhaseAndConditions()); }

ObjectSchema KaiGangSchema() {
  const auto add_reason = [](Gang& gang, const FieldValue&, Reading&) -> Condition& {
    return gang.conditions.emplace_back() = {.type = "Unschedulable", .status = "True"};
  };
  const auto of_node_pool = Fields<Gang>(Enter("reasons", 0, ConditionFields({}), add_reason).List());
  return GangSchema<GangScheduler::kKai>(Fields<Gang>(Nest("schedulingConditions", of_node_pool).List()));
}

ObjectSchema VolcanoQueueSchema() {
  const auto spec = Fields<GangQueue>(
      Read<&GangQueue::parent>("parent"), Read<&GangQueue::weight>("weight"), Read<&GangQueue::priority>("priority"),
      Amounts<&GangQuota::limit>("capability"), Amounts<&GangQuota::deserved>("deserved"),
      Nest("guarantee", Fields<GangQueue>(Amounts<&GangQuota::guaranteed>("resource"))));
  const auto status = Fields<GangQueue>(Read<&GangQueue::state>("state"), Amounts<&GangQuota::allocated>("allocated"));
  return SchemaOf<GangQueue, FinishGangQueue<GangScheduler::kVolcano>>(
      Fields<GangQueue>(Metadata(), Nest("spec", spec), Nest("status", status)));
}

ObjectSchema KaiQueueSchema() {
  const auto bounds = Fields<KaiBounds>(Read<&KaiBounds::quota>("quota"), Read<&KaiBounds::limit>("limit"));
  const auto resources =
      Fields<KaiQueueDraft>(Nest<&KaiQueueDraft::gpu>("gpu", bounds), Nest<&KaiQueueDraft::cpu>("cpu", bounds),
                            Nest<&KaiQueueDraft::memory>("memory", bounds));
  const auto spec = Fields<KaiQueueDraft>(Read<&GangQueue::parent>("parentQueue"),
                                          Read<&GangQueue::priority>("priority"), Nest("resources", resources));
  const auto status = Fields<GangQueue>(Amounts<&GangQuota::allocated>("allocated"),
                                        Amounts<&GangQuota::not_preemptible>("allocatedNonPreemptible"));
  return SchemaOf<GangQueue, FinishKaiQueue>(
      Fields<KaiQueueDraft>(Metadata(), Nest("spec", spec), Nest("status", status)));
}

}  // namespace runlens
