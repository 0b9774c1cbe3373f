#include "rights/redaction.h"

#include <gtest/gtest.h>
#include "app/wiring.h"
#include "base/text/strings.h"
#include "cluster/explain.h"
#include "commands/commands.h"
#include "history/records/hindsight.h"
#include "operations/services.h"

namespace runlens {
namespace {

TEST(RedactMessage, MasksWhatControllersSayOfOtherNamespaces) {
  const Visibility visibility({.runs = {.some = {{System::kKubernetes, {"mine"}}}}, .hidden = {"speech", "nvidia"}});
  const struct {
    const char* name;
    const char* message;
    const char* want;  // Null: as it is.
  } cases[] = {
      {"a namespaced name", "Preempted by speech/asr-0 on node gpu-1", "Preempted by [hidden] on node gpu-1"},
      {"a deleted namespace", "Preempted by pod gone/asr-0", "Preempted by pod [hidden]"},
      {"the kubelet's form", "admitting asr-0_speech failed", "admitting [hidden] failed"},
      {"a name and its namespace", "used by asr-0 in namespace speech", "used by [hidden] in namespace [hidden]"},
      {"a UID", "Preempted by pod 0b1f6f3e-6c1d-4a53-9d0b-7d5a1c2e3f40", "Preempted by pod [hidden]"},
      {"Kueue's paths", "due to reclamation; preemptor path: /all/asr; preemptee path: /all/ml", "due to reclamation"},
      {"one's own", "Preempted by pod mine/train-0", nullptr},
      {"a resource", "0/3 nodes are available: 3 Insufficient nvidia.com/gpu.", nullptr},
      {"an image", R"(Back-off pulling image "nvidia/cuda")", nullptr},
      {"a plain word", "the speech model did not load", nullptr},
      {"the scheduler's words", "didn't match Pod's node affinity/selector", nullptr},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(RedactMessage(c.message, visibility), c.want == nullptr ? c.message : c.want) << c.name;
    EXPECT_EQ(RedactMessage(c.message, Visibility()), c.message) << c.name;
  }
}

// The same meanings in other words, with no heading, first word or punctuation left to go by.
Verdict Reworded(Verdict verdict) {
  const auto reword = [](Phrase& phrase) {
    phrase = phrase.Map([](const Phrase::Span& span) { return Phrase("lorem", span.meaning); });
  };
  reword(verdict.summary);
  reword(verdict.reason);
  for (Step& step : verdict.next_steps) reword(step.text);
  for (Evidence& evidence : verdict.evidence) {
    evidence.label = "Ipsum";
    reword(evidence.text);
  }
  return verdict;
}

// All of `verdict` but its words.
std::string Outline(const Verdict& verdict) {
  std::string outline = fmt::format("{} {} {}", CauseCode(verdict.cause), verdict.culprit.value_or(Reference()).name,
                                    Join(verdict.errors, ";"));
  const auto add = [&](int kind, const Phrase& phrase) {
    outline += fmt::format("\n{}:", kind);
    for (const Phrase::Span& span : phrase.spans()) {
      if (!span.is_plain()) outline += std::to_string(span.meaning.index());
      if (const auto* reference = span.As<Reference>()) outline += reference->name.view();
    }
  };
  add(0, verdict.summary);
  add(0, verdict.reason);
  for (const Evidence& evidence : verdict.evidence) add(evidence.source, evidence.text);
  for (const Step& step : verdict.next_steps) add(static_cast<int>(step.program), step.text);
  return outline;
}

TEST(RewordedVerdict, ShowsEachCallerAndEachLaterReaderTheSame) {
  const auto services = WireServices(ServeCommand(), Arguments(Arguments::Values{{"demo", "true"}})).value();
  Cluster& cluster = services->cluster;
  cluster.Fetch(AllKinds(), Scope(), {});
  std::vector<RunPtr> runs;
  cluster.TakeSnapshot().ForEachRun([&](const RunPtr& run) {
    runs.push_back(run);
    return true;
  });
  int narrowed = 0;
  int retold = 0;
  for (const RunPtr& run : runs) {
    const Verdict verdict = ExplainRun(cluster, run, {}).verdict;
    for (unsigned rights = 0; rights < 16; ++rights) {
      const Visibility visibility({.runs = {(rights & 1U) != 0, {{System::kKubernetes, {run->ns.str()}}}},
                                   .logs = {(rights & 2U) != 0},
                                   .nodes = (rights & 4U) != 0,
                                   .cluster_queues = (rights & 8U) != 0});
      const std::string seen = Outline(*RedactedVerdict(verdict, *run, visibility));
      EXPECT_EQ(Outline(*RedactedVerdict(Reworded(verdict), *run, visibility)), seen)
          << run->id << ", rights " << rights;
      narrowed += seen != Outline(verdict) ? 1 : 0;
    }
    const RunRecord deleted{.deleted_at = cluster.Now()};
    const std::string later = Outline(InHindsight({.verdict = verdict}, deleted));
    EXPECT_EQ(Outline(InHindsight({.verdict = Reworded(verdict)}, deleted)), later) << run->id;
    retold += later != Outline(verdict) ? 1 : 0;
  }
  EXPECT_GT(narrowed, 100);
  EXPECT_GT(retold, 5);
}

}  // namespace
}  // namespace runlens
