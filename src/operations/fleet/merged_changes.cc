#include <algorithm>
#include <chrono>
#include <utility>

#include "operations/fleet/merged_questions.h"
#include "operations/multikueue/join.h"
#include "operations/services.h"

namespace runlens {
namespace {

// One stream for each cluster. Their runs pass through, and their summaries are merged.
class MergedChanges final : public ChangeStream {
 public:
  MergedChanges(FleetQuestion question, std::function<void()> on_change)
      : question_(std::move(question)), on_change_(std::move(on_change)) {}

  // It keeps no list of the runs that it has sent, so it starts over to take back those of one cluster.
  Result<void> StartOver() {
    answers_ = PrepareAnswers(question_);
    parts_.clear();
    parts_.resize(answers_.size());
    duplicates_ = Duplicates();
    owes_reset_ = !question_.request.arguments.GetBoolean("quiet");
    OpenMissingStreams();
    const bool has_stream = std::ranges::any_of(parts_, [](const Part& part) { return part.stream != nullptr; });
    return has_stream ? Result<void>() : CheckAnyReplied(answers_);
  }

  Result<std::vector<ChangeEvent>> Poll() override {
    if (std::chrono::steady_clock::now() >= next_look_at_) {
      if (Duplicates() != duplicates_) RETURN_IF_ERROR(StartOver());
      OpenMissingStreams();
    }
    std::vector<ChangeEvent> events;
    if (!PollEach(events)) {
      RETURN_IF_ERROR(StartOver());
      events.clear();
      on_change_();
    }
    if (std::exchange(owes_reset_, false)) events.insert(events.begin(), {"reset", "{}"});
    AddSummary(events);
    return events;
  }

 private:
  struct Part {
    std::unique_ptr<ChangeStream> stream;  // Null while the caller's rights there are lacking or cannot be checked.
    bool has_begun = false;
    bool is_mid_round = false;
  };

  std::vector<Services*> Duplicates() const {
    std::vector<Services*> duplicates;
    for (const Fleet::Duplicate& duplicate :
         question_.fleet->DuplicatesAmong(question_.clusters, question_.request.arguments.Get("namespace")))
      duplicates.push_back(duplicate.services);
    return duplicates;
  }

  void OpenMissingStreams() {
    next_look_at_ = std::chrono::steady_clock::now() + kRecheckInterval;
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      Answer& answer = answers_[index];
      if (parts_[index].stream != nullptr) continue;
      const std::string problem_before = answer.problem;
      if (std::ranges::count(duplicates_, answer.services) > 0) {
        answer.Take(Fail(Code::kUnavailable, "another context of this cluster is followed"));
        answer.state = ClusterState::kDuplicate;
        continue;
      }
      Request request = question_.request;
      request.arguments = answer.arguments;
      Result<std::unique_ptr<ChangeStream>> stream = ChangeStream::Open(*answer.services, request, on_change_);
      answer.Take(stream ? Fail(Code::kUnavailable, "the first read is not done yet") : Failure(stream.error()));
      if (stream) parts_[index].stream = *std::move(stream);
      owes_summary_ |= answer.problem != problem_before;
    }
  }

  // False if the runs that some cluster has sent no longer hold.
  bool PollEach(std::vector<ChangeEvent>& events) {
    const std::shared_ptr<const RunsElsewhere>& elsewhere = elsewhere_.Refresh(question_);
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      Part& part = parts_[index];
      if (part.stream == nullptr) continue;
      part.stream->LeaveOut(elsewhere);
      const Result<std::vector<ChangeEvent>> own = part.stream->Poll();
      if (!own) return false;
      for (const ChangeEvent& event : *own) {
        if (event.type == "reset" && std::exchange(part.has_begun, true)) return false;
        part.is_mid_round = event.type != "summary";
        if (event.type != "reset") PassOn(event, answers_[index], events);
      }
    }
    return true;
  }

  void PassOn(const ChangeEvent& event, Answer& answer, std::vector<ChangeEvent>& events) {
    const Json data = Json::Parse(event.data).value_or(Json());
    if (event.type == "summary") {
      answer.Take(data);
      owes_summary_ = true;
    } else {
      events.push_back({event.type, InCluster(data, *answer.services).Dump()});
    }
  }

  // A summary ends a round, so it waits until no cluster is in the middle of its own.
  void AddSummary(std::vector<ChangeEvent>& events) {
    if (!owes_summary_ || std::ranges::any_of(parts_, &Part::is_mid_round) || !CheckAnyReplied(answers_)) return;
    owes_summary_ = false;
    std::vector<Answer> answers = answers_;
    MarkDuplicates(*question_.fleet, question_.request.arguments.Get("namespace"), answers);
    events.push_back({"summary", MergedSummary(question_, answers).Dump()});
  }

  FleetQuestion question_;
  std::function<void()> on_change_;
  std::vector<Answer> answers_;  // The head of each is its last summary.
  std::vector<Part> parts_;      // In the same order.
  std::vector<Services*> duplicates_;
  RunsElsewhereFollower elsewhere_;
  bool owes_reset_ = false;
  bool owes_summary_ = false;
  std::chrono::steady_clock::time_point next_look_at_;
};

}  // namespace

Result<std::unique_ptr<ChangeStream>> MergeChanges(FleetQuestion question, std::function<void()> on_change) {
  auto changes = std::make_unique<MergedChanges>(std::move(question), std::move(on_change));
  RETURN_IF_ERROR(changes->StartOver());
  return changes;
}

}  // namespace runlens
