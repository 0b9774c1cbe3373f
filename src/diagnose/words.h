#pragma once

#include <string>
#include <string_view>

#include "diagnose/kubectl.h"
#include "inventory/snapshot.h"
#include "model/verdict.h"

// The pieces that every rule builds its sentences from.
namespace runlens {

Reference ReferTo(const Run& run);
Reference ReferTo(const Pod& pod);
Reference ReferToNode(const Text& name);
Reference ReferToClusterQueue(const Text& name);

// Its id, as the subject of its verdict.
Phrase NameItself(const Run& run);
// `other` as the reader of a verdict on `run` would name it: by its id if it is in another namespace.
Phrase NameRun(const Run& other, const Run& run);
// The run of a Workload or a pod; or, if it has none, that object itself.
Phrase NameRunOf(const Object& member, const Run& run, const Snapshot& snapshot);
Phrase NameNode(const Text& name);
Phrase NameClusterQueue(const Text& name);
Phrase NameLocalQueue(const Text& ns, std::string_view name);
bool IsOnlyPod(const RunPod& member, const Run& run);
// "rank 2" or "the head" in a run of several pods, "its pod" in a run of one, and otherwise "pod train-x2b9k".
std::string NamePod(const RunPod& member, const Run& run);

// "8 GPUs", "550m CPU", "2Gi of memory".
std::string AmountInWords(std::string_view resource, Amount amount);
// A message from the cluster on one line, bounded, and with secrets masked.
std::string Cite(std::string_view message);
// Words that `pod` printed.
Phrase QuoteLog(std::string text, const Pod& pod, const Text& container = {});
// " 3m ago", and " (12m)". Empty if `time` is not set.
Phrase Ago(Time time, const Snapshot& snapshot);
std::string Since(Time time, const Snapshot& snapshot);
Evidence EvidenceOf(const Event& event, const Snapshot& snapshot);

// "runlens <command> <name> -n <namespace>", with a name that no other run there has.
Step RunlensCommand(std::string_view command, const Run& run, const Snapshot& snapshot);
// How a change to its pods is made: "Submit it again with ..." or, for a kind that rolls out, "Update it with ...".
Phrase MendOrResubmit(const Run& run, std::string_view change);
// Advice that holds only while the run exists.
Step InPlace(const Phrase& advice);

}  // namespace runlens
