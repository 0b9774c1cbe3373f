#include "diagnose/kubectl.h"

#include <algorithm>
#include <optional>
#include <string>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "diagnose/words.h"
#include "kinds/run_kind.h"

namespace runlens {
namespace {

struct KubectlVerb {
  std::string_view typed;
  std::string_view api_verb;
  std::string_view purpose;  // What to ask someone else to do.
  std::string_view subresource;
};

constexpr KubectlVerb kKubectlVerbs[] = {
    {"get", "get", "look at"},
    {"describe", "get", "look at"},
    {"describe node", "get", "look at"},
    {"create", "create", "create"},
    {"delete", "delete", "delete"},
    {"label", "patch", "relabel"},
    {"patch", "patch", "resume"},
    {"rollout resume", "patch", "resume"},
    {"rollout undo", "patch", "roll back"},
    {"scale", "patch", "scale", "scale"},
    {"cordon", "patch", "cordon"},
    {"uncordon", "patch", "uncordon"},
};

struct KubectlKind {
  std::string_view typed;
  std::string_view group;
  std::string_view resource;
  bool is_for_administrators = false;
};

constexpr std::string_view kKueueApiGroup = "kueue.x-k8s.io";
// Besides the kinds of runs.
constexpr KubectlKind kKubectlKinds[] = {
    {"node", "", "nodes", true},
    {"pod", "", "pods"},
    {"pods", "", "pods", true},  // Those of a controller.
    {"pvc", "", "persistentvolumeclaims"},
    {"secret", "", "secrets"},
    {"configmap", "", "configmaps"},
    {"resourcequota", "", "resourcequotas"},
    {"workload", kKueueApiGroup, "workloads"},
    {"workloads.kueue.x-k8s.io", kKueueApiGroup, "workloads"},
    {"localqueue", kKueueApiGroup, "localqueues", true},
    {"clusterqueue", kKueueApiGroup, "clusterqueues", true},
    {"admissioncheck", kKueueApiGroup, "admissionchecks", true},
    {"multikueuecluster", kKueueApiGroup, "multikueueclusters", true},
    {"workloadpriorityclass", kKueueApiGroup, "workloadpriorityclasses", true},
    {"workloads.openrl.io", "openrl.io", "workloads"},
};

std::optional<KubectlKind> FindKubectlKind(std::string_view typed) {
  const auto* known = std::ranges::find(kKubectlKinds, typed, &KubectlKind::typed);
  if (known != std::end(kKubectlKinds)) return *known;
  for (const RunKind& kind : AllRunKinds()) {
    if (!kind.plural.empty() && KindAsTyped(kind.name, kind.group) == typed)
      return KubectlKind{typed, kind.group, kind.plural};
  }
  return std::nullopt;
}

// `object` is what the command acts on, in words.
void AddPermission(std::string_view verb, std::string_view kind, std::string_view name, std::string_view ns,
                   const Phrase& object, Step& command) {
  const auto* action = std::ranges::find(kKubectlVerbs, verb, &KubectlVerb::typed);
  const std::optional<KubectlKind> target = FindKubectlKind(kind);
  if (action == std::end(kKubectlVerbs) || !target) return;
  const std::string_view api_verb = name.empty() ? "list" : action->api_verb;
  // RBAC cannot limit `create` to a name.
  command.needs = {.verb = std::string(api_verb),
                   .group = std::string(target->group),
                   .resource = std::string(target->resource),
                   .subresource = std::string(action->subresource),
                   .ns = std::string(ns),
                   .name = std::string(api_verb == "create" ? "" : name)};
  const Phrase whom =
      target->is_for_administrators ? "a cluster administrator" : Say("someone with more rights in namespace {}", ns);
  command.if_denied = Say("Ask {} to {} {}: you may not {} {}{}.", whom, action->purpose, object, api_verb,
                          target->resource, action->subresource.empty() ? "" : Say("/{}", action->subresource));
}

}  // namespace

Step Kubectl(std::string_view verb, std::string_view kind, std::string_view name, std::string_view ns) {
  const std::string typed = ToLower(kind);
  std::string words = fmt::format("kubectl {} {}", verb, ShellWord(typed));
  if (verb == "create" && typed == "secret") words += " generic";
  if (!name.empty()) words += " " + ShellWord(name);
  if (!ns.empty()) words += " -n " + ShellWord(ns);
  Step command(Step::Program::kKubectl, words);
  const Phrase object = name.empty() ? Say("the {} in namespace {}", kind, ns) : Say("{} {}", kind, name);
  AddPermission(verb, typed, name, ns, object, command);
  return command;
}

Step KubectlOnNode(std::string_view verb, const Text& node) {
  Step command(Step::Program::kKubectl, {fmt::format("kubectl {} {}", verb, ShellWord(node)), ReferToNode(node)});
  AddPermission(verb, "node", node, {}, NameNode(node), command);
  return command;
}

}  // namespace runlens
