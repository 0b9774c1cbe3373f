#include "diagnose/wordings.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <deque>
#include "base/text/strings.h"

namespace runlens {

namespace {

struct Wording {
  std::string_view pattern;  // Of "<reason>: <message>". Its one group is a name, or empty.
  Cause cause;
  std::string_view what;
  bool is_retried = false;
  std::optional<Kind> policy;
};

// The first match wins.
constexpr Wording kWordings[] = {
    {R"(exceeded quota: ([\w.-]+))", Cause::kResourceQuotaExceeded, "ResourceQuota {} has no room for its pods", true,
     Kind::kResourceQuota},
    {R"(failed quota: ([\w.-]+))", Cause::kResourceQuotaExceeded,
     "ResourceQuota {} needs requests or limits that its pods lack", false, Kind::kResourceQuota},
    {R"(failed calling webhook \\?"([^"\\]+))", Cause::kPodCreationDenied, "webhook {} does not answer", true},
    {R"(admission webhook \\?"([^"\\]+))", Cause::kPodCreationDenied, "webhook {} denies its pods"},
    {R"(ValidatingAdmissionPolicy '([^']+))", Cause::kPodCreationDenied, "policy {} denies its pods"},
    {R"(violates PodSecurity \\?"([\w-]+))", Cause::kPodCreationDenied, "its pods violate the PodSecurity level {}"},
    {R"(serviceaccount \\?"([^"\\]+)\\?" not found)", Cause::kPodCreationDenied, "service account {} does not exist",
     true},
    {R"(no PriorityClass with name ([\w.-]+))", Cause::kPodCreationDenied, "PriorityClass {} does not exist", true},
    {R"(RuntimeClass \\?"([^"\\]+)\\?" not found)", Cause::kPodCreationDenied, "RuntimeClass {} does not exist", true},
    {R"((?: usage per (?:Container|Pod) is | max limit to request ratio per )())", Cause::kPodCreationDenied,
     "a LimitRange refuses its pods", false, Kind::kLimitRange},
    {R"(" is forbidden: ())", Cause::kPodCreationDenied, "the API server refuses what it creates"},
    {R"(" is invalid: ())", Cause::kInvalidSpec, "the API server finds what it creates invalid"},
    {R"((?i)(?:max(?:imum)? (?:node ?(?:pool|group) size|cluster [\w ,./-]*limit|total nodes[\w ]*) reached)"
     R"(|exceed limits for nodepool)())",
     Cause::kScaleUpFailed, "no node can be added, as a limit is reached"},
    {R"((?i)(?:QUOTA_?EXCEEDED|Quota '\w+' exceeded|GCE quota exceeded|VcpuLimitExceeded)())", Cause::kScaleUpFailed,
     "no node can be added, as the cloud's quota is used up"},
    {R"((?i)(?:RESOURCE_?POOL_?EXHAUSTED|STOCKOUT|GCE out of resources|Insufficient(?:Instance)?Capacity)())",
     Cause::kScaleUpFailed, "no node can be added, as the cloud has none in stock"},
    {R"(no instance type (?:has enough resources|satisfied resources)())", Cause::kScaleUpFailed,
     "no node can be added, as its NodePool has no instance type that is large enough"},
    {R"((?:^FailedScaleUp|backoff after failed scale-up)())", Cause::kScaleUpFailed, "adding a node has failed"},
    {R"(^ScaleDown: deleting pod())", Cause::kDisrupted, "the cluster autoscaler evicted its pod to scale down"},
    {R"(^(?:Preempted: Preempted by|Evict: Pod ).*())", Cause::kDisrupted, "the scheduler preempted its pod"},
    {R"(^Evicted: Evicted pod())", Cause::kDisrupted, "Karpenter evicted its pod to remove the node"},
    {R"(^TaintManagerEviction: Marking for deletion())", Cause::kNodeLost,
     "its pod was deleted from a node that was tainted or down"},
    {R"(^Evicted: The node (?:was low on|had condition)())", Cause::kNodePressure,
     "its pod was evicted from a node under pressure"},
    {R"(^Evicted: .*(?:ephemeral (?:local )?storage|EmptyDir volume)())", Cause::kStorageLimit,
     "its pod was evicted at its storage limit"},
    {R"(^Failed: Failed to pull image \\?"([^"\\]+))", Cause::kImagePullFailed, "image {} could not be pulled"},
    // It tells that a container kept failing, which is worth quoting first, but not why.
    {R"(^BackOff: Back-off restarting failed container())", Cause::kUnknown, ""},
    {R"(OOMKilled())", Cause::kMemoryLimit, "a pod was killed for lack of memory"},
    {R"((?:\(exit code [1-9]|failed with ExitCode: [1-9]|exited with code [1-9])())", Cause::kApplicationError,
     "a pod exited with an error"},
    {R"(^\w*NotSupported())", Cause::kInvalidSpec, "it names something that its controller does not support"},
    {R"(^\w*(?:[^sy]NotFound|ClassNotFound|CouldntGet)())", Cause::kInvalidSpec,
     "it names something that does not exist"},
    {R"((?:^\w*(?:Validation|Invalid)|invalid spec)())", Cause::kInvalidSpec, "its controller refuses its spec"},
};

const LazyRE2 kTroubleWords = {
    R"((?i)fail|error|cannot|can't|couldn't|could not|unable|insufficient|exceed|denied|forbidden|invalid|not found)"
    R"(|notfound|missing|timed? ?out|unschedulable|not enough|exhausted|unhealthy|rejected|retry|waiting for)"};

}  // namespace

std::optional<Gist> GistOf(std::string_view reason, std::string_view message) {
  static const auto* const kPatterns = [] {
    auto* patterns = new std::deque<RE2>();  // Threads can outlive the statics.
    for (const Wording& row : kWordings) patterns->emplace_back(std::string(row.pattern));
    return patterns;
  }();
  const std::string text = fmt::format("{}: {}", reason, message);
  for (std::size_t i = 0; i < std::size(kWordings); ++i) {
    const Wording& row = kWordings[i];
    if (std::string name; RE2::PartialMatch(text, (*kPatterns)[i], &name))
      return Gist{row.cause, fmt::format(fmt::runtime(row.what), name), name, row.is_retried, row.policy};
  }
  return std::nullopt;
}

bool SoundsLikeTrouble(std::string_view reason, std::string_view message) {
  return RE2::PartialMatch(fmt::format("{}: {}", reason, message), *kTroubleWords);
}

}  // namespace runlens
