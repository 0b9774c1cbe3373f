#include "history/recording/recorder.h"

#include <algorithm>
#include <utility>

#include "base/notice.h"
#include "history/recording/observer.h"
#include "history/recording/writer.h"
#include "history/records/notes.h"

namespace runlens {
namespace {

// Each thread rests for so many times as long as it has worked, so that answers come first on a busy cluster.
constexpr int kRestPerWork = 4;

Duration RestAfter(std::chrono::steady_clock::time_point started_at, Duration least) {
  return std::clamp<Duration>(kRestPerWork * (std::chrono::steady_clock::now() - started_at), least, 1s);
}

}  // namespace

HistoryRecorder::HistoryRecorder(Cluster& cluster, HistoryAccess& history, Duration retention)
    : cluster_(&cluster),
      history_(&history),
      writer_([this, retention](const std::stop_token& stop) { Write(stop, retention); }),
      observer_([this](const std::stop_token& stop) { Observe(stop); }) {}

void HistoryRecorder::Note(const Explained& failure) {
  if (IsWorthRecording(*failure.run)) Queue(NoteOfFailure(failure));
}

void HistoryRecorder::NoteGpuUse(const Run& run, GpuDevices devices, Time at) {
  Queue(NoteOfGpuUse(run, devices, at, cluster_->activity_limits().idle_after));
}

void HistoryRecorder::Queue(RunRecord note) {
  const std::scoped_lock lock(mutex_);
  notes_.push_back(std::move(note));
  doorbell_.Ring();
}

void HistoryRecorder::Observe(const std::stop_token& stop) {
  RunObserver observer(*cluster_, outbox_);
  const Cluster::Subscription subscription = cluster_->Subscribe([this] { doorbell_.Ring(); });
  bool has_more = false;
  for (bool is_last = false; !is_last;) {
    if (!has_more) doorbell_.Await(1s, stop);
    is_last = stop.stop_requested();
    std::vector<RunRecord> notes;
    {
      const std::scoped_lock lock(mutex_);
      notes.swap(notes_);
    }
    if (must_start_over_.exchange(false)) {
      observer.StartOver();
      outbox_.ForgetWatches();
    }
    const auto started_at = std::chrono::steady_clock::now();
    // A note is kept only for a run that is on record.
    for (const RunRecord& note : notes) observer.Hurry(note.run_id);
    has_more = observer.Look();
    for (RunRecord& note : notes) outbox_.Add(std::move(note));
    SleepFor(has_more ? 5ms : RestAfter(started_at, 10ms), stop);
  }
}

void HistoryRecorder::Write(const std::stop_token& stop, Duration retention) {
  using enum HistoryWriter::Outcome;
  HistoryWriter writer(outbox_, *history_, retention);
  // Until then there is nothing to write, and no telling whose the history is.
  while (!cluster_->IsSynced()) {
    if (!SleepFor(20ms, stop) && !outbox_.has_news()) return;
  }
  HistoryWriter::Outcome outcome = kDone;
  while (!stop.stop_requested()) {
    const auto started_at = std::chrono::steady_clock::now();
    const bool was_down = outcome == kFailed;
    // News costs the cluster a request.
    const Duration least_rest = outbox_.has_news() && !cluster_->IsRecorded() ? 400ms : 100ms;
    outcome = writer.WriteSome(cluster_->Now(), false);
    if (outcome == kFailed && !was_down) Warn("runs are not being recorded: " + history_->problem());
    if (outcome != kFailed && was_down) Notice("runs are being recorded again");
    if (outcome == kStoreWasEmptied) {
      must_start_over_ = true;
      doorbell_.Ring();
    }
    if (outcome != kMoreToDo) SleepFor(outcome == kFailed ? 1s : RestAfter(started_at, least_rest), stop);
  }
  while (outcome != kFailed) {
    outcome = writer.WriteSome(cluster_->Now(), true);
    if (outcome != kMoreToDo) break;
  }
}

}  // namespace runlens
