#include "cli/runs/run_follower.h"

#include <map>
#include <optional>
#include <utility>

#include "base/json/yaml.h"
#include "base/notice.h"
#include "cli/replies.h"
#include "cli/runs/run_list.h"

namespace runlens {
namespace {

// A round of changes ends with a summary, which gives their time. After a reset, only what differs is printed.
class Follower {
 public:
  Follower(std::string_view format, Output& out) : format_(format), out_(&out) {}

  Result<void> OnEvent(const ChangeEvent& event) {
    if (event.type == "reset") {
      for (const auto& [id, row] : shown_) round_[id] = std::nullopt;
      return {};
    }
    const Result<Json> data = Json::Parse(event.data);
    if (!data) return Fail(Code::kUnavailable, "read a change: {}", data.error().message);
    if (event.type == "run") round_[KeyOf(*data)] = event.data;
    if (event.type == "removed") round_[KeyOf(*data)] = std::nullopt;
    return event.type == "summary" ? EndRound(*data) : Result<void>();
  }

 private:
  using Key = std::pair<std::string, std::string>;

  static Key KeyOf(const Json& run) { return {run["cluster"].string(), run["run_id"].string()}; }

  static Json RemovalOf(const Json& run) {
    Json::Object removal{{"run_id", run["run_id"]}, {"removed", Json(true)}};
    if (run["cluster"].is_string()) removal.emplace_back("cluster", run["cluster"]);
    return Json(std::move(removal));
  }

  Result<void> EndRound(const Json& summary) {
    const bool is_first = !list_.has_value();
    if (is_first) RETURN_IF_ERROR(CheckAvailable(summary));
    if (is_first) list_.emplace(format_, *out_);
    const Time now = ObservedAt(summary);
    for (const auto& [id, row] : std::exchange(round_, {})) {
      const auto before = shown_.find(id);
      if (before == shown_.end() ? !row : row == before->second) continue;
      Print(Json::Parse(row ? *row : before->second).value_or(Json()), now, !row, is_first);
      if (row) {
        shown_[id] = *row;
      } else {
        shown_.erase(before);
      }
    }
    if (is_first) list_->Finish(summary, summary["gpus"]);
    return TellOfGaps(summary);
  }

  void Print(const Json& run, Time now, bool is_gone, bool is_first) {
    if (IsDocumentFormat(format_)) {
      const Json shown = is_gone ? RemovalOf(run) : run;
      out_->Write(format_ == "json" ? shown.Dump() + "\n" : "---\n" + ToYaml(shown));
    } else if (is_first) {
      list_->Add(run);
    } else {
      list_->PrintChange(run, now, is_gone);
    }
  }

  // The text of a stale source's error changes with its age, so only a change of state is told.
  Result<void> TellOfGaps(const Json& summary) {
    const bool is_stale = summary["stale"].boolean();
    const std::size_t errors = summary["errors"].items().size();
    const bool was_stale = std::exchange(is_stale_, is_stale);
    const bool has_news = is_stale ? !was_stale : errors > errors_;
    if (!is_stale) errors_ = errors;
    if (was_stale && !is_stale) Notice("current again");
    return has_news ? WarnOfErrors(summary, *out_) : out_->Flush();
  }

  std::string_view format_;
  Output* out_;
  std::optional<RunList> list_;
  std::map<Key, std::string> shown_;
  std::map<Key, std::optional<std::string>> round_;  // Nothing for a run that has gone.
  bool is_stale_ = false;
  std::size_t errors_ = 0;
};

}  // namespace

Result<void> FollowRuns(Invocation& invocation) {
  Follower follower(invocation.format(), invocation.out());
  Arguments arguments = invocation.ArgumentsFor(ChangeStream::Parameters());
  if (invocation.format() == "wide") arguments.Add("pods", "true");
  return invocation.FollowChanges(arguments, [&](const ChangeEvent& event) { return follower.OnEvent(event); });
}

}  // namespace runlens
