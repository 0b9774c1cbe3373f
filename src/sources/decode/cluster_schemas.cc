#include <algorithm>

#include "base/text/strings.h"
#include "model/disruption_budget.h"
#include "model/event.h"
#include "model/namespace.h"
#include "model/node.h"
#include "model/owner.h"
#include "model/priority_class.h"
#include "model/volume_claim.h"
#include "schema/common_fields.h"
#include "sources/decode/identity.h"
#include "sources/decode/schemas.h"

namespace runlens {
namespace {

struct EventDraft : Event {
  Text type;
  Text field_path;
  Time observed_at;
  Time series_last_at;
  std::int32_t series_count = 0;
};

bool FinishEvent(EventDraft& event, Reading& reading) {
  // The one Normal event that proves a probe's kill counts as one.
  event.is_warning = event.type == "Warning" || (event.reason == "Killing" && Contains(event.message, " probe"));
  if (event.subject_uid.empty()) event.subject_uid = MadeUpUid(event.subject_kind, event.ns, event.subject_name);
  event.container = reading.texts.Intern(Before(After(event.field_path, "{"), "}"));
  event.count = std::max({1, event.count, event.series_count});
  event.last_at = std::max({event.last_at, event.first_at, event.observed_at, event.series_last_at});
  if (!IsSet(event.last_at)) event.last_at = event.created_at;
  if (!IsSet(event.first_at)) event.first_at = IsSet(event.observed_at) ? event.observed_at : event.last_at;
  return true;
}

}  // namespace

ObjectSchema NodeSchema() {
  const auto spec = Fields<Node>(Read<&Node::cordoned>("unschedulable", 4),  //
                                 Nest<&Node::taints>("taints", 5, TaintFields()));
  const auto status = Fields<Node>(Read<&Node::capacity>("capacity", 1),        //
                                   Read<&Node::allocatable>("allocatable", 2),  //
                                   Conditions(4));
  return SchemaOf<Node>(Fields<Node>(Metadata(), Nest("spec", 2, spec), Nest("status", 3, status)));
}

ObjectSchema EventSchema() {
  const auto subject = Fields<EventDraft>(Read<&Event::subject_kind>("kind", 1),  //
                                          Read<&Event::subject_name>("name", 3),  //
                                          Read<&Event::subject_uid>("uid", 4),    //
                                          Read<&EventDraft::field_path>("fieldPath", 7));
  const auto series = Fields<EventDraft>(Read<&EventDraft::series_count>("count", 1),
                                         Read<&EventDraft::series_last_at>("lastObservedTime", 2));
  const auto core = Fields<EventDraft>(Metadata(),                                       //
                                       Nest("involvedObject", 2, subject),               //
                                       Read<&Event::reason>("reason", 3),                //
                                       Read<&Event::message>("message", 4),              //
                                       Read<&Event::first_at>("firstTimestamp", 6),      //
                                       Read<&Event::last_at>("lastTimestamp", 7),        //
                                       Read<&Event::count>("count", 8),                  //
                                       Read<&EventDraft::type>("type", 9),               //
                                       Read<&EventDraft::observed_at>("eventTime", 10),  //
                                       Nest("series", 11, series));
  const auto renamed_in_events_group =
      Fields<EventDraft>(Nest("regarding", subject),     //
                         Read<&Event::message>("note"),  //
                         Read<&Event::first_at>("deprecatedFirstTimestamp"),
                         Read<&Event::last_at>("deprecatedLastTimestamp"), Read<&Event::count>("deprecatedCount"));
  return SchemaOf<Event, FinishEvent>(core + renamed_in_events_group);
}

ObjectSchema NamespaceSchema() {
  return SchemaOf<Namespace>(Fields<Namespace>(Metadata(), Nest("status", 3, Fields<Object>(Conditions(2)))));
}

ObjectSchema VolumeClaimSchema() {
  const auto spec = Fields<VolumeClaim>(Read<&VolumeClaim::volume>("volumeName", 3));
  const auto status = Fields<VolumeClaim>(Read<&VolumeClaim::phase>("phase", 1), Conditions(4));
  return SchemaOf<VolumeClaim>(Fields<VolumeClaim>(Metadata(), Nest("spec", 2, spec), Nest("status", 3, status)));
}

ObjectSchema DisruptionBudgetSchema() {
  using Budget = DisruptionBudget;
  const auto spec = Fields<Budget>(Nest<&Budget::selector>("selector", 2, SelectorFields()),
                                   Read<&Budget::unhealthy_policy>("unhealthyPodEvictionPolicy", 4));
  const auto status = Fields<Budget>(Read<&Budget::allowed>("disruptionsAllowed", 3),  //
                                     Read<&Budget::healthy>("currentHealthy", 4),      //
                                     Read<&Budget::wanted_healthy>("desiredHealthy", 5));
  return SchemaOf<Budget>(Fields<Budget>(Metadata(), Nest("spec", 2, spec), Nest("status", 3, status)));
}

ObjectSchema PriorityClassSchema() {
  return SchemaOf<PriorityClass>(Fields<PriorityClass>(Metadata(), Read<&PriorityClass::value>("value", 2),
                                                       Read<&PriorityClass::is_default>("globalDefault", 3),
                                                       Read<&PriorityClass::preemption_policy>("preemptionPolicy", 5)));
}

ObjectSchema WorkloadPriorityClassSchema() {
  return SchemaOf<WorkloadPriorityClass>(
      Fields<WorkloadPriorityClass>(Metadata(), Read<&WorkloadPriorityClass::value>("value")));
}

// The names that most operators give to the same things.
ObjectSchema UnknownKindSchema() {
  const auto status = Fields<Owner>(Conditions(), Read<&Owner::phase>("phase"), Read<&Owner::phase>("state"),
                                    Read<&Owner::reason>("reason"), Read<&Owner::message>("message"),
                                    Read<&Owner::message>("errorMessage"), Read<&Owner::message>("error"));
  ObjectSchema schema = SchemaOf<Owner>(Fields<Owner>(Metadata(), Nest("status", status)));
  schema.is_a_guess = true;
  return schema;
}

}  // namespace runlens
