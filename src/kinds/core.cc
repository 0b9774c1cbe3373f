#include "kinds/common.h"
#include "kinds/families.h"

namespace runlens {

namespace {

ManifestForm PodManifest() {
  return {
      Fields<OwnerDraft>(Nest<&OwnerDraft::main, &RoleDraft::pod, &PodTemplateDraft::spec>("spec", PodSpecFields())),
      [](OwnerDraft& pod, RunManifest& manifest, Reading& reading) {
        manifest.is_queued_as_pods = true;
        manifest.deadline_seconds = pod.main.pod.spec.deadline_seconds;
        AddPodSet(pod.main, manifest, reading);
      }};
}

}  // namespace

std::vector<RunKind> CoreKinds() {
  return {{.group = "", .name = "Pod", .short_name = "po", .manifest = PodManifest, .name_pods = OfPod},
          {.group = "", .name = "ReplicationController", .after_eviction = Replaces, .name_pods = OfReplicas},
          {.group = "kueue.x-k8s.io", .name = "Workload", .short_name = "wl"}};
}

}  // namespace runlens
