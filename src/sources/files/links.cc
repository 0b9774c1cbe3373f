#include "sources/files/links.h"

#include <absl/container/flat_hash_map.h>

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/text/strings.h"
#include "model/event.h"
#include "model/owner.h"
#include "sources/decode/identity.h"

namespace runlens {
namespace {

Object& Editable(const RecordedObject& recorded) { return *std::const_pointer_cast<Object>(recorded.object); }

// Empty for a kind that nothing is joined to.
std::string_view ApiKind(const Object& object) {
  if (const auto* owner = As<Owner>(&object)) return owner->type;
  if (object.kind == Kind::kPod) return "Pod";
  if (object.kind == Kind::kWorkload) return "Workload";
  return object.kind == Kind::kVolumeClaim ? "PersistentVolumeClaim" : "";
}

// Calls `visit(api_kind, name, uid)` for each object that `object` refers to.
template <typename Visit>
void ForEachReference(Object& object, Visit visit) {
  for (OwnerRef& owner : object.owners.Edit()) visit(owner.kind, owner.name, owner.uid);
  if (object.kind != Kind::kEvent) return;
  auto& event = static_cast<Event&>(object);
  visit(event.subject_kind, event.subject_name, event.subject_uid);
}

// What a schedule starts is a run of its own, and the schedule is none.
bool IsSchedule(std::string_view api_kind) { return Contains(api_kind, "Cron") || api_kind.starts_with("Scheduled"); }

// The objects of one kind, and the references to them.
class LinksToKind {
 public:
  void AddTarget(const Object& object) {
    targets_.push_back(&object);
    has_made_up_uid_ |= IsMadeUpUid(object.uid);
  }

  void AddReference(const Text& ns, const Text& name, Text& uid) {
    references_.push_back({&ns, &name, &uid});
    has_made_up_uid_ |= IsMadeUpUid(uid);
  }

  void MatchByName() const {
    if (!has_made_up_uid_ || references_.empty()) return;
    absl::flat_hash_map<std::pair<Text, Text>, const Text*> uids(targets_.size());
    for (const Object* target : targets_) uids[{target->ns, target->name}] = &target->uid;
    for (const auto& [ns, name, uid] : references_) {
      const auto target = uids.find({*ns, *name});
      if (target != uids.end() && (IsMadeUpUid(*uid) || IsMadeUpUid(*target->second))) *uid = *target->second;
    }
  }

 private:
  struct Reference {
    const Text* ns;
    const Text* name;
    Text* uid;
  };

  std::vector<const Object*> targets_;
  std::vector<Reference> references_;
  bool has_made_up_uid_ = false;
};

}  // namespace

void MatchMadeUpUids(const std::vector<RecordedObject>& objects, const std::vector<RecordedObject>& strangers) {
  absl::flat_hash_map<std::string_view, LinksToKind> by_kind;
  for (const auto* group : {&objects, &strangers}) {
    for (const RecordedObject& recorded : *group) {
      Object& object = Editable(recorded);
      if (const std::string_view api_kind = ApiKind(object); !api_kind.empty()) by_kind[api_kind].AddTarget(object);
      ForEachReference(object, [&](const Text& api_kind, const Text& name, Text& uid) {
        by_kind[api_kind.view()].AddReference(object.ns, name, uid);
      });
    }
  }
  for (const auto& [api_kind, links] : by_kind) links.MatchByName();
}

void AdoptOwners(std::vector<RecordedObject>& objects, std::vector<RecordedObject>& strangers) {
  std::unordered_map<std::string_view, RecordedObject*> by_uid;
  for (RecordedObject& stranger : strangers) {
    if (!IsSchedule(ApiKind(*stranger.object))) by_uid[stranger.object->uid] = &stranger;
  }
  // The list grows, so that the owners of adopted objects are looked for too.
  for (std::size_t i = 0; i < objects.size() && !by_uid.empty(); ++i) {
    const Object& object = *objects[i].object;
    const bool is_in_run = object.kind == Kind::kPod || object.kind == Kind::kOwner || object.kind == Kind::kWorkload;
    if (!is_in_run || object.owner() == nullptr) continue;
    if (const auto found = by_uid.extract(object.owner()->uid)) objects.push_back(std::move(*found.mapped()));
  }
  std::erase_if(strangers, [](const RecordedObject& stranger) { return stranger.object == nullptr; });
}

void AddImpliedReplicaSets(std::vector<RecordedObject>& objects) {
  constexpr std::string_view kHashLabel = "pod-template-hash";
  std::unordered_map<std::string, const Owner*> deployments;
  std::unordered_set<std::string> replica_sets;
  const auto key = [](const Text& ns, std::string_view name) { return fmt::format("{}/{}", ns, name); };
  for (const RecordedObject& recorded : objects) {
    const auto* owner = As<Owner>(recorded.object.get());
    if (owner == nullptr || owner->group != "apps") continue;
    if (owner->type == "Deployment") deployments[key(owner->ns, owner->name)] = owner;
    if (owner->type == "ReplicaSet") replica_sets.insert(key(owner->ns, owner->name));
  }
  for (std::size_t i = 0, end = objects.size(); i < end && !deployments.empty(); ++i) {
    const Object& pod = *objects[i].object;
    const OwnerRef* named = pod.owner();
    if (pod.kind != Kind::kPod || named == nullptr || named->kind != "ReplicaSet") continue;
    const std::string_view name = named->name;
    const std::size_t dash = name.rfind('-');
    const auto deployment = deployments.find(key(pod.ns, name.substr(0, dash)));
    if (deployment == deployments.end() || pod.labels.Get(kHashLabel) != name.substr(dash + 1)) continue;
    if (!replica_sets.insert(key(pod.ns, name)).second) continue;

    auto implied = std::make_shared<Owner>();
    implied->group = "apps";
    implied->type = named->kind;
    implied->ns = pod.ns;
    implied->name = named->name;
    implied->uid = named->uid;
    implied->created_at = pod.created_at;
    implied->labels[kHashLabel] = pod.labels.Get(kHashLabel);
    implied->owners = {{"apps/v1", "Deployment", deployment->second->name, deployment->second->uid, true}};
    objects.push_back({.resource = "replicasets.apps", .object = std::move(implied)});
  }
}

}  // namespace runlens
