#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>
#include <set>
#include "auth/authority.h"
#include "cluster/read_runs.h"
#include "diagnose/restricted.h"
#include "fit/fit_result.h"
#include "operations/reply.h"
#include "operations/runs/expected_start.h"
#include "operations/services.h"
#include "operations/table.h"
#include "rights/redaction.h"
#include "sources/manifests/manifest_reader.h"

namespace runlens {

namespace {

constexpr Kind kKindsOfSettings[] = {
    Kind::kLocalQueue, Kind::kClusterQueue, Kind::kCohort,        Kind::kResourceFlavor,        Kind::kAdmissionCheck,
    Kind::kTopology,   Kind::kKueueConfig,  Kind::kPriorityClass, Kind::kWorkloadPriorityClass, Kind::kNamespace,
    Kind::kNode};

// What only some manifests need, or only in their own namespaces.
std::vector<Need> OwnNeedsOf(const ManifestSet& manifests) {
  std::vector<Need> needs;
  const auto add = [&](Kind kind, const Text& ns) {
    if (const Need need{kind, ns.str()}; std::ranges::count(needs, need) == 0) needs.push_back(need);
  };
  for (const RunManifest& run : manifests.runs) {
    add(Kind::kLimitRange, run.ns);
    add(Kind::kResourceQuota, run.ns);
    const auto has_class = [](const PodTemplate& pods) { return !pods.runtime_class.empty(); };
    const auto has_claim = [](const PodTemplate& pods) { return !pods.set.spec->volume_claims.empty(); };
    if (run.trainer) add(Kind::kTrainingRuntime, run.ns);
    if (run.trainer || std::ranges::any_of(run.pod_sets, has_class)) add(Kind::kRuntimeClass, {});
    if (run.trainer || std::ranges::any_of(run.pod_sets, has_claim)) add(Kind::kVolumeClaim, run.ns);
  }
  return needs;
}

// Returns what the answer rests on. Only the namespaces that share quota with the manifests' give their runs.
std::vector<Need> ReadForFit(Cluster& cluster, const ManifestSet& manifests, const std::stop_token& stop) {
  std::vector<Need> needs = OwnNeedsOf(manifests);
  std::set<std::string> namespaces;
  for (const RunManifest& run : manifests.runs) namespaces.insert(run.ns.str());
  // Where all namespaces are forbidden, those that are named too are read instead.
  for (const Kind kind : kKindsOfSettings) needs.push_back({kind});
  for (const std::string& ns : namespaces) needs.push_back({Kind::kLocalQueue, ns});
  cluster.Fetch(needs, stop);

  std::vector<Need> of_runs{{Kind::kPod}};
  for (const std::string& ns : namespaces) of_runs.push_back({Kind::kPod, ns});
  namespaces.merge(NamespacesSharingQuotaWith(namespaces, cluster.TakeSnapshot()));
  for (const std::string& ns : namespaces) of_runs.insert(of_runs.end(), {{Kind::kWorkload, ns}, {Kind::kOwner, ns}});
  cluster.Fetch(of_runs, stop);
  needs.insert(needs.end(), of_runs.begin(), of_runs.end());
  return needs;
}

std::vector<Text> QueuesOpenTo(const ManifestSet& manifests, const Snapshot& snapshot) {
  std::set<Text> queues;
  snapshot.ForEachObject(Kind::kLocalQueue, [&](const Object& queue) {
    if (std::ranges::count(manifests.runs, queue.ns, &RunManifest::ns) > 0)
      queues.insert(As<LocalQueue>(&queue)->cluster_queue);
  });
  return {queues.begin(), queues.end()};
}

std::vector<std::string> GapsIn(const Cluster& cluster, const Snapshot& snapshot, const std::vector<Need>& needs) {
  std::map<std::string, std::vector<Kind>> kinds_by_namespace;
  for (const Need& need : needs) {
    // The answer says itself what it would have wanted of Kueue's configuration, which few may read.
    const bool is_told_wider = !need.ns.empty() && std::ranges::count(needs, Need{need.kind}) > 0;
    if (is_told_wider || need.kind == Kind::kKueueConfig) continue;
    // All that is forbidden goes into one line.
    const bool is_forbidden = snapshot.IsForbidden(need.kind) && !snapshot.WasRead(need.kind, need.ns);
    kinds_by_namespace[is_forbidden ? std::string() : std::string(need.ns)].push_back(need.kind);
  }
  std::vector<std::string> gaps;
  for (const auto& [ns, kinds] : kinds_by_namespace) {
    if (!ns.empty() && !snapshot.visibility().SeesRuns(System::kKubernetes, ns)) continue;
    for (std::string& gap : cluster.Gaps(snapshot, kinds, Scope(ns))) {
      if (std::ranges::count(gaps, gap) == 0) gaps.push_back(std::move(gap));
    }
  }
  return gaps;
}

// No plain word of a result is a controller's, and many are the caller's. To mask those would show what exists.
void MarkAsOwn(Phrase& phrase, const Run& run) {
  phrase = phrase.Map([&](const Phrase::Span& span) {
    return span.is_plain() ? std::optional(AboutRunsIn(run.ns, span.text)) : std::nullopt;
  });
}

void MarkWordsAsOwn(FitResult& result) {
  MarkAsOwn(result.verdict.summary, result.run);
  for (Evidence& evidence : result.verdict.evidence) MarkAsOwn(evidence.text, result.run);
  for (Step& step : result.verdict.next_steps) MarkAsOwn(step.text, result.run);
  for (ManifestChange& change : result.changes) MarkAsOwn(change.text, result.run);
  for (Phrase& unknown : result.unknowns) MarkAsOwn(unknown, result.run);
}

void WriteFlavors(JsonWriter& json, const Labels& flavors) {
  json.BeginObject();
  for (const auto& [resource, flavor] : flavors) json.Field(resource, flavor);
  json.EndObject();
}

void WriteFitResult(JsonWriter& json, FitResult result, const Snapshot& snapshot) {
  const Visibility& visibility = snapshot.visibility();
  MarkWordsAsOwn(result);
  const Run& run = result.run;
  std::vector<Step>& steps = result.verdict.next_steps;
  for (const ManifestChange& change : std::views::reverse(result.changes)) steps.insert(steps.begin(), change.text);
  const RedactedVerdict verdict(result.verdict, run, visibility);
  json.BeginObject().Field("run_id", run.id).Field("outcome", kFitOutcomes[static_cast<std::size_t>(result.outcome)]);
  json.Field("admitted", result.admitted).Field("schedulable", result.schedulable);
  WriteFlavors(json.Key("flavors"), result.flavors);
  json.Key("victims").BeginArray();
  for (const Reference& victim : result.victims) {
    if (visibility.SeesRuns(System::kKubernetes, victim.ns)) json.Value(victim.run_id);
  }
  json.EndArray().FieldOrNull("cause", CauseCode(verdict->cause)).Field("summary", verdict->summary.ToString());
  WriteExpectedStart(json, ShowStart(result.expected_start, snapshot));
  json.Key("next_steps").BeginArray();
  for (const Step& step : verdict->next_steps) json.Value(step.text.ToString());
  json.EndArray().Key("changes").BeginArray();
  for (const ManifestChange& change : result.changes) {
    json.BeginObject().Field("kind", kManifestChangeKinds[static_cast<std::size_t>(change.kind)]);
    json.Field("outcome", kFitOutcomes[static_cast<std::size_t>(change.outcome)]);
    json.Field("text", Redact(change.text, run, visibility).ToString()).EndObject();
  }
  json.EndArray().Key("unknowns").BeginArray();
  for (const Phrase& unknown : result.unknowns) json.Value(Redact(unknown, run, visibility).ToString());
  json.EndArray().Key("evidence").BeginArray();
  for (const Evidence& evidence : verdict->evidence)
    json.BeginObject().Field("label", evidence.label).Field("text", evidence.text.ToString()).EndObject();
  json.EndArray().FieldOrNull("local_queue", result.local_queue).FieldOrNull("cluster_queue", result.cluster_queue);
  json.Field("pods_wanted", result.pods_wanted)
      .Field("pods_admitted", result.pods_admitted)
      .Key("pod_sets")
      .BeginArray();
  for (const auto& [name, flavors] : result.flavors_by_set) {
    WriteFlavors(json.BeginObject().Field("name", name).Key("flavors"), flavors);
    json.EndObject();
  }
  json.EndArray().EndObject();
}

// A made-up priority class would let a caller sound out what others run.
Result<void> KeepToRights(ManifestSet& manifests, const Request& request, std::vector<std::string>& errors) {
  const Visibility& visibility = request.visibility;
  for (const RunManifest& run : manifests.runs) {
    if (!visibility.SeesRuns(System::kKubernetes, run.ns)) return Forbid(request.caller, RightToListPods(run.ns));
  }
  const auto is_priority = [](const ObjectPtr& object) {
    return object->kind == Kind::kPriorityClass || object->kind == Kind::kWorkloadPriorityClass;
  };
  if (!visibility.SeesAllRuns() && std::erase_if(manifests.others, is_priority) > 0)
    errors.emplace_back("the priority classes among the manifests are left out, as you may not see all runs");
  return {};
}

Result<Reply> PostFit(Services& services, const Request& request) {
  Cluster& cluster = services.cluster;
  const std::string home = cluster.ScopeOf(request.arguments.Get("namespace")).NamespaceIn(System::kKubernetes);
  ManifestReader reader(home.empty() ? "default" : home);
  RETURN_IF_ERROR(reader.Add("the manifest", request.arguments.Get("manifest")));
  Result<ManifestSet> manifests = std::move(reader).Finish();
  RETURN_IF_ERROR(manifests);
  std::vector<std::string> errors;
  RETURN_IF_ERROR(KeepToRights(*manifests, request, errors));
  if (std::ranges::count(cluster.sources(), System::kKubernetes, &Source::system) == 0)
    return Fail(Code::kUnavailable, "fit is for Kubernetes, which is not among the sources");

  const std::vector<Need> needs = ReadForFit(cluster, *manifests, request.stop);
  const std::vector<Text> queues = QueuesOpenTo(*manifests, cluster.TakeSnapshot());
  const Clues clues = ReadClues(services, queues, request.stop);
  const Snapshot snapshot = cluster.TakeSnapshot(request.visibility);
  constexpr Kind kEnoughToAnswer[] = {Kind::kPod, Kind::kNode, Kind::kLocalQueue, Kind::kWorkload};
  RETURN_IF_ERROR(cluster.CheckAnswerable(snapshot, kEnoughToAnswer, Scope()));
  std::ranges::move(GapsIn(cluster, snapshot, needs), std::back_inserter(errors));
  JsonWriter json;
  BeginAnswer(json, snapshot.now(), errors);
  json.Key("results").BeginArray();
  for (FitResult& result : FitManifests(*manifests, snapshot.Whole(), clues))
    WriteFitResult(json, std::move(result), snapshot);
  return StreamOf(json.EndArray().EndObject().Take());
}

}  // namespace

const Operation& FitOperation() {
  static const Operation kOperation{
      .name = "fit",
      .help =
          "What would happen if a manifest were submitted now: whether it would start, what it would preempt, or how "
          "long it would wait. Nothing is sent to the cluster.",
      .parameters = {{.name = "manifest",
                      .help = "Kubernetes objects as YAML or JSON. Several runs are simulated in order, as if "
                              "submitted one after another.",
                      .required = true,
                      .max_length = kMaxManifestBytes},
                     {"namespace", "The namespace of the objects that do not name one."}},
      .reply_schema = R"json({"type": "object", "required": ["observed_at", "errors", "results"], "properties": {
        "observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
        "results": {"type": "array", "items": {"type": "object",
          "required": ["run_id", "outcome", "admitted", "schedulable", "flavors", "victims", "cause", "summary",
            "expected_start", "next_steps", "changes", "unknowns", "evidence", "local_queue", "cluster_queue",
            "pods_wanted", "pods_admitted", "pod_sets"],
          "properties": {
          "run_id": {"type": "string"},
          "outcome": {"enum": ["starts", "preempts", "waits", "never", "unknown"]},
          "admitted": {"type": ["boolean", "null"],
            "description": "Whether Kueue would admit it now. Null if it would get no Workload, or if that is not known."},
          "schedulable": {"type": ["boolean", "null"],
            "description": "Whether all its pods would get nodes once admitted. Null if that is not known."},
          "flavors": {"type": "object", "additionalProperties": {"type": "string"}, "description": "The flavor of each resource."},
          "victims": {"type": "array", "items": {"type": "string"},
            "description": "The runs that it would preempt, of those that the caller may see."},
          "cause": {"type": ["string", "null"]}, "summary": {"type": "string", "description": "One sentence."},
          "expected_start": {"$ref": "#/components/schemas/ExpectedStart"},
          "next_steps": {"type": "array", "items": {"type": "string"}, "description": "The changes, and then advice."},
          "changes": {"type": "array", "description": "With any one of these it would start now.", "items": {
            "type": "object", "required": ["kind", "outcome", "text"], "properties": {
            "kind": {"enum": ["queue", "toleration", "selector", "shape", "count", "size", "priority"]},
            "outcome": {"enum": ["starts", "preempts"]}, "text": {"type": "string"}}}},
          "unknowns": {"type": "array", "items": {"type": "string"}, "description": "What could not be known."},
          "evidence": {"type": "array", "items": {"type": "object", "required": ["label", "text"],
            "properties": {"label": {"type": "string"}, "text": {"type": "string"}}}},
          "local_queue": {"type": ["string", "null"]}, "cluster_queue": {"type": ["string", "null"]},
          "pods_wanted": {"type": "integer"}, "pods_admitted": {"type": ["integer", "null"]},
          "pod_sets": {"type": "array", "description": "Its pod sets, as they would be admitted.", "items": {
            "type": "object", "required": ["name", "flavors"], "properties": {"name": {"type": "string"},
            "flavors": {"type": "object", "additionalProperties": {"type": "string"}}}}}}}}}})json",
      .handler = PostFit,
      .shows = Shows::kRuns,
      .body = "manifest",
  };
  return kOperation;
}

}  // namespace runlens
