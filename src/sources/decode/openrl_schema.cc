#include "model/openrl.h"
#include "schema/common_fields.h"
#include "sources/decode/schemas.h"

namespace runlens {
namespace {

bool FinishOpenRlWorkload(OpenRlWorkload& workload, Reading& reading) {
  if (workload.owner_id.empty()) {
    workload.owner_id =
        reading.texts.Intern(OpenRlOwnerOf(workload.runtime.empty() ? workload.name : workload.runtime));
  }
  return true;
}

}  // namespace

// Its template is not read: that holds env values, the URL of Redis among them.
ObjectSchema OpenRlWorkloadSchema() {
  using Worker = OpenRlWorkload;
  const auto accelerator = Fields<Worker>(Call("memory", 0, Field::Shape::kQuantity,
                                               [](Worker& worker, const FieldValue& value, Reading& reading) {
                                                 worker.memory = reading.texts.Intern(value.text);
                                               }),
                                          Read<&Worker::devices_wanted>("devices"));
  const auto spec = Fields<Worker>(Read<&Worker::role>("role"),                   //
                                   Read<&Worker::runtime>("modelID"),             //
                                   Read<&Worker::owner_id>("ownerID"),            //
                                   Read<&Worker::training_kind>("trainingKind"),  //
                                   Nest("accelerator", accelerator));
  const auto status = Fields<Worker>(Conditions(),                                //
                                     Read<&Owner::phase>("phase"),                //
                                     Read<&Owner::reason>("reason"),              //
                                     Read<&Worker::pod>("podName"),               //
                                     Read<&Worker::node>("nodeName"),             //
                                     Read<&Worker::claim>("claimName"),           //
                                     Read<&Worker::devices_held>("deviceCount"),  //
                                     Read<&Worker::gpu_uuids>("gpuUUIDs"),        //
                                     Read<&Worker::placed_at>("placedAt"),        //
                                     Read<&Worker::released_at>("releasedAt"));
  return SchemaOf<Worker, FinishOpenRlWorkload>(Fields<Worker>(Metadata(), Nest("spec", spec), Nest("status", status)));
}

}  // namespace runlens
