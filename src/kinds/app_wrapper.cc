#include <fmt/core.h>
#include <utility>
#include "kinds/common.h"
#include "kinds/families.h"

namespace runlens {

namespace {

// An object that an AppWrapper wraps, of any kind whose pods are described here.
struct Component {
  Text api_version;
  Text api_kind;
  Text name;
  Text generate_name;
  OwnerDraft wrapped;
  std::vector<std::optional<std::int32_t>> declared_counts;
};

struct AppWrapperDraft : Owner {
  std::vector<Component> components;
};

Table<Component> ComponentFields() {
  const auto open_container = [](OwnerDraft& pod, const FieldValue&, Reading&) -> Container& {
    return pod.main.pod.spec.containers.emplace_back();
  };
  const auto container = Fields<Container>(Read<&Container::name>("name"),    //
                                           Read<&Container::image>("image"),  //
                                           Nest("resources", ResourceFields()));
  const auto any_spec = Fields<OwnerDraft>(Enter("containers", 0, container, open_container).List()) + JobSpecFields() +
                        JobSetSpecFields() + KubeflowSpecFields() + RayClusterSpecFields() + RayJobSpecFields() +
                        LeaderWorkerSpecFields();
  const auto names = Fields<Component>(Read<&Component::name>("name"), Read<&Component::generate_name>("generateName"));
  const auto wrapped =
      Fields<Component>(Read<&Component::api_version>("apiVersion"), Read<&Component::api_kind>("kind"),
                        Nest("metadata", names), Nest<&Component::wrapped>("spec", any_spec));
  const auto open_count = [](Component& component, const FieldValue&, Reading&) -> Component& {
    component.declared_counts.emplace_back();
    return component;
  };
  const auto count = Fields<Component>(
      Call("replicas", 0, Field::Shape::kInteger, [](Component& component, const FieldValue& value, Reading&) {
        component.declared_counts.back() = Times(ToInt32(value.number), 1);
      }));
  return Fields<Component>(Nest("template", wrapped), Enter("podSets", 0, count, open_count).List());
}

bool FinishAppWrapper(AppWrapperDraft& wrapper, Reading& reading) {
  for (Component& component : wrapper.components) {
    OwnerDraft& wrapped = component.wrapped;
    if (component.api_kind == "LeaderWorkerSet") {
      FinishLeaderWorkerSet(wrapped, reading);
    } else {
      (wrapped.main.pod.spec.containers.empty() ? FinishRoles : FinishMain)(wrapped, reading);
    }
    // Only with one pod set is it certain which one a declared count belongs to.
    if (wrapped.pod_sets.size() == 1 && component.declared_counts.size() == 1) {
      wrapped.pod_sets[0].count = component.declared_counts[0].value_or(wrapped.pod_sets[0].count);
    }
    ChildTemplate& child = wrapper.children.emplace_back() = {.group = GroupOfApiVersion(component.api_version),
                                                              .type = component.api_kind,
                                                              .name = component.name,
                                                              .generate_name = component.generate_name,
                                                              .is_indexed = wrapped.completion_mode == "Indexed"};
    for (PodSet& set : wrapped.pod_sets) {
      child.roles.push_back(set.name);
      set.name = fmt::format("{}-{}", wrapper.name, wrapper.pod_sets.size());  // As Kueue names them.
      wrapper.pod_sets.push_back(std::move(set));
    }
  }
  return true;
}

ObjectSchema AppWrapperSchema() {
  const auto spec = Fields<AppWrapperDraft>(Nest<&AppWrapperDraft::components>("components", ComponentFields()),
                                            Read<&Owner::suspended>("suspend"),  //
                                            Read<&Owner::managed_by>("managedBy"));
  const auto status =
      Fields<Owner>(Conditions(), Read<&Owner::phase>("phase"), Read<&Owner::restarts>("resettingCount"));
  return SchemaOf<Owner, FinishAppWrapper>(
      Fields<AppWrapperDraft>(Metadata(), Nest("spec", spec), Nest("status", status)));
}

// Its components are its children.
void OfAppWrapper(const PodMaker& /*wrapper*/, PodNaming& naming) { KnowAtBest(naming, NamesKnown::kSome); }

}  // namespace

std::vector<RunKind> AppWrapperKinds() {
  return {{.group = "workload.codeflare.dev",
           .name = "AppWrapper",
           .short_name = "aw",
           .plural = "appwrappers",
           .versions = {"v1beta2"},
           .schema = AppWrapperSchema,
           .wants = Wants::kItsChildren,
           .ending = ByPhase,
           .trouble = KeepsRestarting,
           .name_pods = OfAppWrapper}};
}

}  // namespace runlens
