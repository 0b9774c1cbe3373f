#include "operations/multikueue/join.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "inventory/multikueue.h"
#include "operations/fleet/json_edits.h"
#include "operations/multikueue/sides.h"
#include "operations/runs/run_filter.h"
#include "operations/services.h"
#include "operations/table.h"
#include "queues/gpu_sums.h"

namespace runlens {
namespace {

// All parts of one run.
struct JoinedRun {
  std::optional<RunPart> original;  // Absent if no cluster that was read is its manager.
  std::vector<RunPart> copies;
};

std::vector<RunPart> AllCopiesIn(const std::vector<Side>& sides) {
  std::vector<RunPart> copies;
  std::set<Text> seen;  // Two contexts can be of one cluster.
  for (const Side& side : sides) {
    side.services->cluster.TakeSnapshot(side.visibility).ForEachRun([&](const RunPtr& run) {
      if (IsCopy(*run) && seen.insert(RunsElsewhere::IdentityOf(*run)).second) copies.push_back({side, run});
      return true;
    });
  }
  return copies;
}

// Holds one cluster's snapshot at a time.
std::vector<JoinedRun> JoinParts(const std::vector<Side>& sides) {
  std::vector<RunPart> copies = AllCopiesIn(sides);
  std::vector<std::optional<RunPart>> originals(copies.size());
  for (const Side& side : sides) {
    const Snapshot snapshot = side.services->cluster.TakeSnapshot(side.visibility);
    for (std::size_t index = 0; index < copies.size(); ++index) {
      if (originals[index] || copies[index].side.services == side.services) continue;
      if (RunPtr original = FindOriginal(*copies[index].run, snapshot))
        originals[index] = RunPart{side, std::move(original)};
    }
  }
  std::map<std::pair<Text, Text>, JoinedRun> by_key;
  for (std::size_t index = 0; index < copies.size(); ++index) {
    const std::optional<RunPart>& original = originals[index];
    const std::vector<Text> names = OriginalsOf(*copies[index].run);
    if (names.empty()) continue;
    JoinedRun& joined =
        by_key[{copies[index].run->ns, original ? RunsElsewhere::IdentityOf(*original->run) : names.front()}];
    joined.original = original;
    joined.copies.push_back(std::move(copies[index]));
  }
  std::vector<JoinedRun> runs;
  runs.reserve(by_key.size());
  for (auto& [key, joined] : by_key) runs.push_back(std::move(joined));
  return runs;
}

bool IsLiveHolder(const RunPart& copy) { return copy.side.is_current && copy.holds_job(); }

const RunPart& PartThatStandsFor(const JoinedRun& joined) {
  const auto holder = std::ranges::find_if(joined.copies, IsLiveHolder);
  const bool has_holder = holder != joined.copies.end();
  if (!joined.original || !joined.original->side.is_current) {
    const auto current = std::ranges::find_if(joined.copies, [](const RunPart& copy) { return copy.side.is_current; });
    if (has_holder || current != joined.copies.end()) return has_holder ? *holder : *current;
    return joined.original ? *joined.original : joined.copies.front();
  }
  const RunPart& original = *joined.original;
  // Each pod of a Deployment is a run of its own on its worker.
  const bool is_whole = has_holder && holder->run->id == original.run->id;
  return is_whole && !HasLostWorker(original.side.services->cluster, *original.run) ? *holder : original;
}

void AddOtherParts(const JoinedRun& joined, RunsElsewhere& elsewhere) {
  const RunPart& shown = PartThatStandsFor(joined);
  if (joined.original && &*joined.original != &shown) elsewhere.Add(*joined.original->run);
  for (const RunPart& copy : joined.copies) {
    // Without a manager to say so, two jobs are not known to be one.
    const bool is_in_doubt = !joined.original && copy.holds_job();
    if (&copy != &shown && !is_in_doubt) elsewhere.Add(*copy.run);
  }
}

bool NameOneWorkload(const std::vector<Text>& a, const std::vector<Text>& b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

bool IsOutrankedBy(const Located& match, const Located& other) {
  // A manager's record never has a node.
  if (match.run == nullptr || other.run == nullptr) {
    return match.run == other.run && match.run_id == other.run_id && !match.has_had_nodes &&
           NameOneWorkload(match.recorded_workloads, other.recorded_workloads);
  }
  if (!IsCopy(*match.run) || match.run->ns != other.run->ns) return false;
  if (IsCopy(*other.run))
    return IsOffer(*match.run) && NameOneWorkload(OriginalsOf(*match.run), OriginalsOf(*other.run));
  return FindOriginal(*match.run, other.services->cluster.TakeSnapshot()) != nullptr;
}

}  // namespace

std::shared_ptr<const RunsElsewhere> FindRunsElsewhere(const FleetQuestion& question) {
  if (question.clusters.size() < 2) return nullptr;
  // Only a copy holds GPUs, so a list of those leaves none out.
  const bool lists_gpus = question.operation == &TopOperation();
  // What the question itself would read, so that the join costs no round trip.
  const auto read = [&](Services& services, const Request& own) {
    const Result<RunFilter> filter = RunFilter::From(own, services.cluster);
    if (filter && lists_gpus) services.cluster.Fetch(RunKinds(), filter->scope(), own.stop);
    if (filter && !lists_gpus) filter->Read(services.cluster, own.stop);
  };
  auto elsewhere = std::make_shared<RunsElsewhere>();
  for (const JoinedRun& joined : JoinParts(OpenSides(question.clusters, question.request, Shows::kRuns, read))) {
    if (!lists_gpus) {
      AddOtherParts(joined, *elsewhere);
    } else if (joined.original && std::ranges::any_of(joined.copies, IsLiveHolder)) {
      elsewhere->Add(*joined.original->run);
    }
  }
  return elsewhere->ids().empty() ? nullptr : elsewhere;
}

const std::shared_ptr<const RunsElsewhere>& RunsElsewhereFollower::Refresh(const FleetQuestion& question) {
  constexpr int kRestPerJoin = 20;
  const auto started_at = std::chrono::steady_clock::now();
  std::uint64_t version = 0;
  for (const Services* services : question.clusters) version += services->cluster.TakeSnapshot().version();
  // Rights change without a new version.
  if (started_at < rests_until_ || (version == version_ && started_at < expires_at_)) return runs_;
  version_ = version;
  runs_ = FindRunsElsewhere(question);
  rests_until_ = started_at + std::min<Duration>(kRestPerJoin * (std::chrono::steady_clock::now() - started_at), 1s);
  expires_at_ = started_at + 5s;
  return runs_;
}

void KeepOneOfCopies(std::vector<Located>& matches) {
  for (std::size_t index = matches.size(); index-- > 0;) {
    const auto outranks_it = [&](const Located& other) {
      return &other != &matches[index] && IsOutrankedBy(matches[index], other);
    };
    if (std::ranges::any_of(matches, outranks_it)) matches.erase(matches.begin() + static_cast<std::ptrdiff_t>(index));
  }
}

void KeepOneOfRecords(std::vector<Answer>& answers) {
  struct Record {
    const Answer* answer;
    std::string* text;
    Json row;
  };
  std::map<std::string, std::vector<Record>> by_workloads;
  for (Answer& answer : answers) {
    for (std::string& text : answer.rows) {
      const Json row = Json::Parse(text).value_or(Json());
      if (!row["workloads"].items().empty())
        by_workloads[row["run_id"].string() + row["workloads"].Dump()].push_back({&answer, &text, row});
    }
  }
  for (auto& [key, records] : by_workloads) {
    // A manager's record never has a node, and a copy is made while its original exists.
    const Record& original = *std::ranges::min_element(records, {}, [](const Record& record) {
      return std::pair(!record.row["nodes"].items().empty(), record.row["created_at"].number());
    });
    const Json& deleted_at = original.row["deleted_at"];
    const auto is_its_copy = [&](const Record& other) {
      return other.answer != original.answer &&
             (deleted_at.is_null() || other.row["created_at"].number() <= deleted_at.number());
    };
    if (original.row["nodes"].items().empty() && std::ranges::any_of(records, is_its_copy)) original.text->clear();
  }
  for (Answer& answer : answers) std::erase(answer.rows, "");
}

Json CountQuotaOnce(const Json& sum, const std::vector<Answer>& answers) {
  if (sum["on_workers"].integer() == 0) return sum;
  // A caller who is given a cluster's sum may see all of its runs.
  std::vector<Side> sides;
  for (const Answer& answer : answers) {
    if (answer.state == ClusterState::kOk && answer.counts()) sides.push_back({.services = answer.services});
  }
  Amount twice = 0;
  for (const JoinedRun& joined : JoinParts(sides)) {
    if (!joined.original) continue;
    for (const WorkloadPtr& workload : joined.original->run->workloads) {
      const auto holds_quota_for_it = [&](const RunPart& copy) {
        return std::ranges::any_of(copy.run->workloads, [&](const WorkloadPtr& own) {
          return own->name == workload->name && own->holds_quota();
        });
      };
      if (IsOnWorker(*workload) && std::ranges::any_of(joined.copies, holds_quota_for_it))
        twice += GpusOfWorkload(*workload);
    }
  }
  Json once = sum;
  for (const std::string_view key : {"reserved", "without_pods", "on_workers"})
    once = With(once, key, Json(sum[key].integer() - std::min(twice, sum["on_workers"].integer())));
  return once;
}

}  // namespace runlens
