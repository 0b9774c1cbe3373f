#include "notify/composer.h"

#include <algorithm>

#include "auth/digest.h"
#include "base/json/json_writer.h"
#include "base/secrets/secrets.h"
#include "base/text/safe_text.h"
#include "base/text/wording.h"
#include "diagnose/diagnoser.h"
#include "diagnose/words.h"
#include "model/likeness.h"
#include "model/openrl.h"
#include "rights/redaction.h"

namespace runlens {
namespace {

constexpr std::size_t kMostSentenceBytes = 1000;
constexpr std::size_t kMostAdvice = 2;

std::string ShortDigest(std::string_view text) {
  constexpr std::size_t kBytes = 16;
  std::string hex;
  for (const char byte : Digest(text).substr(0, kBytes)) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return hex;
}

std::string Sendable(std::string_view text) { return CutInMiddle(MaskSecrets(Printable(text)), kMostSentenceBytes); }

Verdict VerdictOnStart(const Run& run) {
  std::vector<Phrase> nodes;
  for (const Text& node : run.Nodes()) nodes.push_back(NameNode(node));
  const std::string gpus = run.gpus_requested > 0 ? " with " + Count(run.gpus_requested, "GPU") : "";
  return {.summary = Say("{} started on {}{}.", NameItself(run), Phrase::List(nodes), gpus)};
}

Verdict VerdictToSend(const Sighting& sighting, const Cluster& cluster) {
  const Run& run = *sighting.run;
  if (sighting.verdict) return *sighting.verdict;
  if (sighting.event == RunEvent::kStarted) return VerdictOnStart(run);
  const Snapshot snapshot = cluster.TakeSnapshot();
  Lookups unread;
  Verdict verdict = Diagnoser(snapshot, cluster.outlooks()).Explain(run, {}, unread).verdict;
  // While its pods are being stopped, the rules still speak of those.
  if (sighting.event == RunEvent::kPreempted && verdict.cause != Cause::kPreempted)
    return {.cause = Cause::kPreempted,
            .summary = Say("{} was preempted to make room for another run.", NameItself(run))};
  return verdict;
}

std::string LogLineIn(const Verdict& verdict) {
  const Evidence* line = TellingLineOf(verdict);
  return line == nullptr ? "" : line->text.ToString();
}

// Commands are left out: they depend on the reader's rights and contexts, which the dashboard knows.
std::vector<std::string> AdviceIn(const Verdict& verdict) {
  std::vector<std::string> advice;
  for (const Step& step : verdict.next_steps) {
    const std::string text = Sendable(step.text.ToString());
    const bool leads_to_command = text.ends_with(':');
    if (step.program == Step::Program::kNone && !leads_to_command && advice.size() < kMostAdvice)
      advice.push_back(text);
  }
  return advice;
}

}  // namespace

bool Composer::IsRouted(std::string_view ns) const {
  return std::ranges::any_of(sinks_, [&](const Sink& sink) { return !sink.ns().empty() && sink.ns() == ns; });
}

std::vector<const Sink*> Composer::SinksFor(const Run& run) const {
  const std::string_view route = IsRouted(run.ns) ? run.ns.view() : "";
  std::vector<const Sink*> sinks;
  for (const Sink& sink : sinks_) {
    if (sink.ns() == route) sinks.push_back(&sink);
  }
  return sinks;
}

// A namespace's own sink is read by a caller with rights in that namespace alone. The others see all that is not
// routed.
Visibility Composer::VisibilityOfReaders(const Run& run) {
  if (std::ranges::all_of(sinks_, [](const Sink& sink) { return sink.ns().empty(); })) return {};
  const bool is_routed = IsRouted(run.ns);
  Visibility::Grants grants{.nodes = !is_routed, .cluster_queues = !is_routed};
  const auto grant = [&](System system, const std::string& ns) {
    grants.runs.some[system == System::kNomad ? system : System::kKubernetes].insert(ns);
  };
  grant(run.system, run.ns.str());
  for (const auto& [system, ns] : namespaces_.Get()) {
    if (!is_routed && !IsRouted(ns)) {
      grant(system, ns);
    } else if (run.ns != ns) {
      grants.hidden.insert(ns);
    }
  }
  grants.logs = grants.runs;
  return Visibility(std::move(grants));
}

Notification Composer::Compose(const Sighting& sighting) {
  const Run& run = *sighting.run;
  const Verdict whole = VerdictToSend(sighting, *cluster_);
  const RedactedVerdict verdict(whole, run, VisibilityOfReaders(run));
  const std::string id = ShortDigest(
      fmt::format("{} {} {}", cluster_name_, sighting.name, sighting.is_state() ? ToUnixSeconds(sighting.at) : 0));
  Fields query{{"id", run.id}, {"uid", run.uid.str()}};
  if (!cluster_name_.empty()) query.emplace_back("cluster", cluster_name_);

  JsonWriter json;
  json.BeginObject()
      .Field("id", id)
      .Field("event", RunEventName(sighting.event))
      .Field("at", ToUnixSeconds(sighting.at));
  json.FieldOrNull("cluster", cluster_name_).Field("run_id", run.id).Field("uid", run.uid).Field("namespace", run.ns);
  json.Field("kind", run.kind).Field("name", Sendable(TitleOf(run))).FieldOrNull("submitter", Sendable(run.submitter));
  json.Field("lifecycle", LifecycleName(run.lifecycle)).Field("final", run.final);
  json.FieldOrNull("cause", CauseCode(verdict->cause)).Field("summary", Sendable(verdict->summary.ToString()));
  json.FieldOrNull("error", Sendable(LogLineIn(*verdict))).ArrayField("advice", AdviceIn(*verdict));
  json.Field("url", fmt::format("{}/#/run?{}", dashboard_url_, EncodeQuery(query))).EndObject();

  const Likeness likeness = LikenessOf(run.lifecycle, whole.cause, LogLineIn(whole), run.name);
  const std::string batch = fmt::format("{} {} {} {} {}", RunEventName(sighting.event), run.ns, run.submitter,
                                        CauseCode(likeness.cause), likeness.pattern);
  return {.id = id, .batch = ShortDigest(batch), .event = json.Take()};
}

}  // namespace runlens
