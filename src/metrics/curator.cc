#include "metrics/curator.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <forward_list>
#include <set>
#include <tuple>
#include <utility>

namespace runlens {
namespace {

// They bound the memory and the time that a runaway endpoint can take.
constexpr std::int64_t kMaxSamples = 10'000'000;
constexpr std::size_t kMaxPointsOfSeries = 1'000;
constexpr std::size_t kMostUnknownCounted = 100'000;

std::string_view ValueOf(std::span<const SampleLabel> labels, std::string_view name) {
  const auto found = std::ranges::find(labels, name, &SampleLabel::name);
  return found == labels.end() ? std::string_view() : found->value;
}

struct Tag {
  std::string_view name;
  const SampleLabel* label = nullptr;

  bool is_renamed() const { return name != label->name; }
};

// Of tags with one name, the first that was renamed keeps it: no label can pass for a curated tag.
bool MustYield(const Tag& tag, std::span<const Tag> all) {
  return std::ranges::any_of(all, [&](const Tag& other) {
    return &other != &tag && other.name == tag.name && other.is_renamed() && (!tag.is_renamed() || &other < &tag);
  });
}

}  // namespace

class Curator::State {
 public:
  State(const Curation& curation, Time now) : curation_(&curation), now_(now) {}

  Result<void> Add(const Sample& sample);
  Scrape Finish();

 private:
  struct Place {
    std::size_t series = 0;
    Text resource;  // The last that was added to it.
  };
  enum class Fate : std::uint8_t { kKept, kUnknown, kFollower };

  void ChooseMetric(const Sample& sample);
  bool IsOfLastSeries(const Sample& sample) const;
  Fate ChooseSeries(const Sample& sample);
  void ChooseFamily(std::string_view ending);
  PackedLabels Rename(std::span<const SampleLabel> labels, bool drops_resource);
  Result<void> AddPoint(const Sample& sample);

  const Curation* curation_;
  Time now_;
  Scrape scrape_;
  std::vector<absl::flat_hash_map<Text, Place>> places_;  // For each family, by labels.
  std::set<std::string> unknown_;
  bool saw_follower_ = false;
  bool saw_other_role_ = false;

  // Where the last sample went. The next mostly goes there too, or near.
  std::string source_;
  MetricType type_ = MetricType::kUntyped;
  const CuratedMetric* metric_ = nullptr;
  std::string source_labels_;
  Fate fate_ = Fate::kUnknown;
  std::size_t family_ = 0;
  Series* series_ = nullptr;
  bool adds_up_ = false;

  std::string scratch_;
  std::vector<Tag> tags_;
};

Result<void> Curator::State::Add(const Sample& sample) {
  if (++scrape_.samples > kMaxSamples) return Fail(Code::kInvalid, "there are more than {} samples", kMaxSamples);
  const bool is_new_metric = sample.type != type_ || sample.family != source_;
  if (is_new_metric) ChooseMetric(sample);
  if (is_new_metric || !IsOfLastSeries(sample)) fate_ = ChooseSeries(sample);
  if (fate_ == Fate::kKept) return AddPoint(sample);
  ++(fate_ == Fate::kFollower ? scrape_.follower_samples : scrape_.unknown_samples);
  return {};
}

void Curator::State::ChooseMetric(const Sample& sample) {
  source_ = sample.family;
  type_ = sample.type;
  metric_ = FindCuratedMetric(source_, type_);
  // OpenMetrics gives the time at which a series began as a sample of its own.
  if (metric_ == nullptr && !source_.ends_with("_created") && unknown_.size() < kMostUnknownCounted) {
    unknown_.insert(source_);
  }
}

bool Curator::State::IsOfLastSeries(const Sample& sample) const {
  std::string_view rest = source_labels_;
  const auto take = [&rest](std::string_view text) {
    if (rest.size() <= text.size() || !rest.starts_with(text) || rest[text.size()] != '\xff') return false;
    rest.remove_prefix(text.size() + 1);
    return true;
  };
  const auto take_label = [&](const SampleLabel& label) { return take(label.name) && take(label.value); };
  return std::ranges::all_of(sample.labels, take_label) && rest.empty();
}

Curator::State::Fate Curator::State::ChooseSeries(const Sample& sample) {
  source_labels_.clear();
  for (const SampleLabel& label : sample.labels) PackedLabels::Pack(source_labels_, label.name, label.value);
  const std::string_view role = ValueOf(sample.labels, "replica_role");
  if (!role.empty()) (role == "follower" ? saw_follower_ : saw_other_role_) = true;
  if (metric_ == nullptr) return Fate::kUnknown;
  if (role == "follower" && !curation_->keeps_followers()) return Fate::kFollower;

  const bool by_resource = metric_->rule == CuratedMetric::Rule::kByResource;
  const std::string_view resource = by_resource ? ValueOf(sample.labels, "resource") : "";
  if (by_resource && resource.empty()) return Fate::kUnknown;
  const std::string_view ending = by_resource ? curation_->EndingOf(resource) : "";
  ChooseFamily(ending);

  std::vector<Series>& all = scrape_.families[family_].series;
  PackedLabels labels = Rename(sample.labels, by_resource && ending != Curation::kOtherResources);
  const auto [place, is_new] = places_[family_].try_emplace(labels.packed(), Place{all.size()});
  if (is_new) {
    const std::size_t usual_points = all.empty() ? 1 : all.back().points.size();
    all.push_back({.labels = std::move(labels)});
    all.back().points.reserve(usual_points);
  }
  adds_up_ = !is_new && place->second.resource != resource;
  place->second.resource = resource;
  series_ = &all[place->second.series];
  return Fate::kKept;
}

void Curator::State::ChooseFamily(std::string_view ending) {
  scratch_.assign("kueue.").append(metric_->name).append(ending.empty() ? "" : ".").append(ending);
  std::vector<MetricFamily>& families = scrape_.families;
  const auto is_it = [&](const MetricFamily& family) { return family.type == type_ && family.name == scratch_; };
  family_ = families.rend() - std::find_if(families.rbegin(), families.rend(), is_it);
  if (family_-- > 0) return;
  family_ = families.size();
  families.push_back({.metric = metric_, .type = type_, .name = scratch_});
  places_.emplace_back();
}

PackedLabels Curator::State::Rename(std::span<const SampleLabel> labels, bool drops_resource) {
  tags_.clear();
  for (const SampleLabel& label : labels) {
    if (drops_resource && label.name == "resource") continue;
    tags_.push_back({curation_->TagOf(*metric_, label.name), &label});
  }
  scratch_.clear();
  std::forward_list<std::string> made_up;
  for (Tag& tag : tags_) {
    // Prometheus would refuse a whole scrape for two labels of one name.
    if (MustYield(tag, tags_)) {
      std::string name = fmt::format("exported_{}", tag.label->name);
      while (std::ranges::count(tags_, name, &Tag::name) > 0) name.insert(0, "exported_");
      tag.name = made_up.emplace_front(std::move(name));
    }
    PackedLabels::Pack(scratch_, tag.name, tag.label->value);
  }
  return PackedLabels(scratch_);
}

Result<void> Curator::State::AddPoint(const Sample& sample) {
  Point point{.part = sample.part, .bound = sample.bound, .value = sample.value};
  if (metric_->rule == CuratedMetric::Rule::kAge) {
    if (source_ == "process_start_time_seconds" && std::isfinite(sample.value)) scrape_.process_start = sample.value;
    point.value = std::chrono::duration<double>(now_.time_since_epoch()).count() - point.value;
  }
  std::vector<Point>& points = series_->points;
  const auto same = std::ranges::find_if(points, [&](const Point& other) { return other.IsSameLineAs(point); });
  if (same == points.end()) {
    if (points.size() == kMaxPointsOfSeries) return Fail(Code::kInvalid, "{} has too many buckets", source_);
    points.push_back(point);
  } else if (std::exchange(adds_up_, false)) {
    same->value += point.value;
  } else if (!sample.timestamp) {
    return Fail(Code::kInvalid, "it repeats a series of {}", metric_->source);
  } else if (sample.timestamp >= series_->timestamp) {
    *same = point;  // OpenMetrics allows a series several points in time.
  }
  series_->timestamp = std::max(series_->timestamp, sample.timestamp);
  return {};
}

Scrape Curator::State::Finish() {
  scrape_.unknown_metrics = std::ssize(unknown_);
  scrape_.is_follower = saw_follower_ && !saw_other_role_;
  // In the table's order, which puts the queues before the runtime.
  std::ranges::sort(scrape_.families, {}, [](const MetricFamily& f) { return std::tie(f.metric, f.name, f.type); });
  return std::move(scrape_);
}

Curator::Curator(const Curation& curation, Time now) : state_(std::make_unique<State>(curation, now)) {}
Curator::~Curator() = default;
Result<void> Curator::Add(const Sample& sample) { return state_->Add(sample); }
Scrape Curator::Finish() { return state_->Finish(); }

Result<Scrape> ReadScrape(ByteStream& input, ExpositionFormat format, const Curation& curation, Time now) {
  Curator curator(curation, now);
  const auto found = ParseExposition(input, format, [&](const Sample& sample) { return curator.Add(sample); });
  RETURN_IF_ERROR(found);
  Scrape scrape = curator.Finish();
  if (scrape.samples == 0) return Fail(Code::kInvalid, "it holds no samples");
  if (*found == ExpositionFormat::kOpenMetrics) return scrape;
  for (MetricFamily& family : scrape.families) {
    for (Series& series : family.series) {
      if (series.timestamp) *series.timestamp /= 1000;
    }
  }
  return scrape;
}

}  // namespace runlens
