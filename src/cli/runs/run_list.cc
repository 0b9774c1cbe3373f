#include "cli/runs/run_list.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <tuple>
#include <utility>

#include "base/notice.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "cli/replies.h"
#include "operations/runs/run_filter.h"

namespace runlens {
namespace {

constexpr std::size_t kAgeCell = 2;

std::size_t IndexOfLifecycle(std::string_view name) {
  return std::ranges::find(kLifecycleNames, name) - std::begin(kLifecycleNames);
}

std::vector<std::string> CsvOf(const Json& run) {
  return {run["run_id"].string(),
          run["namespace"].string(),
          run["kind"].string(),
          run["name"].string(),
          run["lifecycle"].string(),
          PlainText(run["final"]),
          run["cause"].string(),
          PlainText(run["gpus"]["requested"]),
          PlainText(run["gpus"]["held"]),
          run["queue"]["local"].string(),
          run["queue"]["cluster"].string(),
          PlainText(run["queue"]["position"]),
          PlainTime(run["created_at"]),
          PlainTime(run["completed_at"]),
          run["summary"].string(),
          run["submitter"].string(),
          run["error"].string()};
}

std::string GpusCell(const Json& gpus) {
  const std::int64_t requested = gpus["requested"].integer();
  const std::int64_t held = gpus["held"].integer();
  return requested == 0 && held == 0 ? "" : fmt::format("{}/{}", held, requested);
}

}  // namespace

std::string QueueCell(const Json& queue) {
  const std::string& local = queue["local"].string();
  const std::string& cluster = queue["cluster"].string();
  return cluster.empty() || cluster == local ? local : fmt::format("{}>{}", local, cluster);
}

std::string NodesCell(const Json& nodes) {
  std::vector<std::string> names = StringsOf(nodes);
  if (names.size() <= 3) return Join(names, ",");
  return fmt::format("{},{},+{}", names[0], names[1], names.size() - 2);
}

std::vector<Option> RunListOptions() {
  return OptionsOf(
      RunFilter::Parameters(),
      {{"watch", "-w,--watch", "", "Keep going, with a line for each run that changes.", Option::Takes::kNothing}});
}

Colour ColourOfLifecycle(std::string_view lifecycle) {
  constexpr Colour kColours[] = {Colour::kRed,   Colour::kYellow, Colour::kCyan,
                                 Colour::kGreen, Colour::kDim,    Colour::kNone};
  return kColours[IndexOfLifecycle(lifecycle)];
}

void WarnIfNarrower(const Json& reply, const Arguments& settings) {
  const std::string& ns = reply["namespace"].string();
  if (settings.Has("all-namespaces") && !ns.empty()) Warn(fmt::format("that server reads only namespace {}", ns));
}

std::string DescribeCountedPods(const Json& gpus) {
  if (gpus["counted_namespaces"].is_null()) return "";
  const std::vector<std::string> names = StringsOf(gpus["counted_namespaces"]);
  if (names.empty()) return " This counts no pods.";
  return Printable(
      fmt::format(" This counts only the pods of namespace{} {}.", names.size() == 1 ? "" : "s", ListInWords(names)));
}

std::string QualifyGpus(const Json& gpus) {
  const std::int64_t slices = gpus["slices"].integer();
  const std::string about_slices = fmt::format(" {} of the {} {} of a card.", slices, gpus["capacity"].integer(),
                                               slices == 1 ? "is a slice" : "are slices");
  return (slices == 0 ? "" : about_slices) + DescribeCountedPods(gpus);
}

std::string DescribeGpus(const Json& gpus) {
  if (gpus["used"].is_null() || gpus["capacity"].integer() == 0) return "";
  const std::int64_t unusable = gpus["unusable"].integer();
  return fmt::format("GPUs: {} of {} used, {} free{}.{}", gpus["used"].integer(), gpus["capacity"].integer(),
                     gpus["free"].integer(), unusable == 0 ? "" : fmt::format(", {} unusable", unusable),
                     QualifyGpus(gpus));
}

RunList::RunList(std::string_view format, Output& out)
    : format_(format),
      out_(&out),
      csv_(
          "run_id,namespace,kind,name,lifecycle,final,cause,gpus_requested,gpus_held,local_queue,cluster_queue,"
          "position,created_at,completed_at,summary,submitter,error",
          out) {}

RunList::Entry RunList::MakeEntry(const Json& run) {
  const std::string& lifecycle = run["lifecycle"].string();
  Row cells;
  cells.reserve(format_ == "wide" ? 12 : 6);  // With the names that RowOf adds: all rows are held at once.
  cells.insert(cells.end(), {{lifecycle, ColourOfLifecycle(lifecycle)}, GpusCell(run["gpus"]), ""});
  if (format_ == "wide") {
    const Json& pods = run["pod_counts"];
    const std::int64_t running = pods["running"].integer();
    cells.insert(
        cells.end(),
        {run["kind"].string(), fmt::format("{}/{}", running, std::max(running, pods["wanted"].integer())),
         PlainText(pods["restarts"]), QueueCell(run["queue"]), NodesCell(run["nodes"]), run["cause"].string()});
  }
  const bool gets_nowhere = lifecycle == "active" && !run["cause"].string().empty();
  cells.emplace_back(run["summary"].string(), lifecycle == "ended" ? Colour::kDim
                                              : gets_nowhere       ? Colour::kYellow
                                                                   : Colour::kNone);
  const std::optional<Cell> cluster = ClusterCell(run);
  return {IndexOfLifecycle(lifecycle),
          cluster ? &clusters_.try_emplace(cluster->text, *cluster).first->second : nullptr,
          texts_.Intern(run["namespace"].string()),
          run["name"].string(),
          texts_.Intern(Before(After(run["run_id"].string(), "/"), "/")),
          texts_.Intern(run["submitter"].string()),
          FromUnixSeconds(run["created_at"].integer()),
          std::move(cells)};
}

void RunList::Add(const Json& run) {
  if (format_ == "name") out_->Write(Printable(run["run_id"].string()) + "\n");
  if (format_ == "csv") csv_.Add(run, CsvOf(run));
  if (!is_table()) return;
  entries_.push_back(MakeEntry(run));
  ++counts_.at(entries_.back().lifecycle);
  gpus_held_ = SaturatingAdd(gpus_held_, run["gpus"]["held"].integer());
  for (const auto& [device, gpus] : run["gpus"]["devices"].members()) {
    if (!devices_.insert(device).second)
      gpus_held_ -= std::clamp<std::int64_t>(gpus.integer(), 0, std::max<std::int64_t>(gpus_held_, 0));
  }
}

Row RunList::RowOf(Entry entry, Time now, bool has_namesake) const {
  if (IsSet(entry.created_at)) entry.cells[kAgeCell] = FormatAge(now - entry.created_at);
  const std::string name = has_namesake ? fmt::format("{}/{}", entry.kind, entry.name) : entry.name.str();
  if (has_submitters_) entry.cells.insert(entry.cells.begin() + kAgeCell + 1, entry.submitter.view());
  entry.cells.insert(entry.cells.begin(), {entry.ns.view(), name});
  if (entry.cluster != nullptr) entry.cells.insert(entry.cells.begin(), *entry.cluster);
  return std::move(entry.cells);
}

void RunList::PrintTable(Time now) {
  std::vector<std::string_view> headings{"NAMESPACE", "NAME", "LIFECYCLE", "GPUS", "AGE"};
  has_submitters_ = std::ranges::any_of(entries_, [](const Entry& entry) { return !entry.submitter.empty(); });
  if (has_submitters_) headings.emplace_back("SUBMITTER");
  constexpr std::string_view kWideHeadings[] = {"KIND", "PODS", "RESTARTS", "QUEUE", "NODES", "CAUSE"};
  if (format_ == "wide") std::ranges::copy(kWideHeadings, std::back_inserter(headings));
  headings.emplace_back("REASON");
  if (!clusters_.empty()) headings.insert(headings.begin(), "CLUSTER");
  table_.emplace(headings);

  const auto full_name = [](const Entry& entry) {
    return std::tuple<std::string_view, std::string_view, std::string_view>(
        entry.cluster == nullptr ? std::string_view() : entry.cluster->text, entry.ns.view(), entry.name.view());
  };
  std::ranges::sort(entries_, {}, [&](const Entry& entry) { return std::pair(full_name(entry), entry.kind.view()); });
  std::vector<bool> has_namesake(entries_.size());
  for (std::size_t i = 1; i < entries_.size(); ++i) {
    if (full_name(entries_[i - 1]) == full_name(entries_[i])) has_namesake[i - 1] = has_namesake[i] = true;
  }
  std::vector<std::size_t> order(entries_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return entries_[i].lifecycle; });
  for (const std::size_t i : order) table_->Add(RowOf(std::move(entries_[i]), now, has_namesake[i]));
  table_->Print(*out_);
}

std::string RunList::Totals(std::string_view ns, const Json& gpus) const {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < std::size(kLifecycleNames); ++i) {
    if (counts_.at(i) > 0) parts.push_back(fmt::format("{} {}", counts_.at(i), kLifecycleNames[i]));
  }
  const std::int64_t total = std::reduce(counts_.begin(), counts_.end());
  const std::string none = ns.empty() ? "No runs." : fmt::format("No runs in namespace {}.", Printable(ns));
  const std::string runs = total == 0 ? none : fmt::format("{}: {}.", Count(total, "run"), Join(parts, ", "));
  std::string about_gpus = DescribeGpus(gpus);
  if (about_gpus.empty() && gpus_held_ > 0) about_gpus = fmt::format("GPUs held: {}.", gpus_held_);
  return std::string(Trim(runs + " " + about_gpus));
}

void RunList::Finish(const Json& reply, const Json& gpus) {
  if (format_ == "csv") csv_.Finish(reply);
  if (!is_table()) return;
  if (!entries_.empty()) PrintTable(ObservedAt(reply));
  entries_.clear();
  out_->Write(Totals(reply["namespace"].string(), gpus) + "\n");
}

void RunList::PrintChange(const Json& run, Time now, bool is_gone) {
  if (!is_table()) {
    if (!is_gone) Add(run);
    return;
  }
  Entry entry = MakeEntry(run);
  if (is_gone) {
    entry.cells.front() = {"gone", Colour::kDim};
    entry.cells.back() = {"deleted, or no longer chosen by the filters", Colour::kDim};
  }
  if (table_) {
    table_->PrintRow(RowOf(std::move(entry), now, false), *out_);
  } else {
    entries_ = {std::move(entry)};
    PrintTable(now);
  }
}

}  // namespace runlens
