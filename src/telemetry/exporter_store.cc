#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "base/parallel.h"
#include "base/shared_fetch.h"
#include "base/text/wording.h"
#include "clients/kubernetes/client.h"
#include "telemetry/device_table.h"
#include "telemetry/find_exporters.h"
#include "telemetry/gpu_stores.h"
#include "telemetry/gpu_window.h"

namespace runlens {
namespace {

constexpr std::size_t kParallelScrapes = 16;
constexpr Duration kScrapePatience = 4s;
// However often callers ask, a node is scraped at most this often, and a large cluster five times a second.
constexpr Duration kLeastScrapeInterval = 5s;
constexpr Duration kScrapeIntervalForEachNode = 200ms;
constexpr Duration kMostScrapeInterval = 3min;
constexpr Duration kSearchInterval = 1min;

bool WantsAmd(const PodPtr& pod) {
  const auto is_amds = [](const auto& request) { return request.first.view().starts_with("amd.com/"); };
  return std::ranges::any_of(pod->spec->requests, is_amds) || !pod->device_claims.empty();
}

// The exporters' pods, through the API server's proxy. They know only the present, so it keeps what it has read.
class ExporterStore : public GpuStore {
 public:
  ExporterStore(std::shared_ptr<const KubernetesClient> client, std::string_view ns)
      : client_(std::move(client)), ns_(ns) {}

  bool SamplesWhenAsked() const override { return true; }

  GpuReading Read(const GpuQuestion& question) const override {
    std::set<Text> nodes;
    for (const PodPtr& pod : question.pods) nodes.insert(pod->node);
    const Result<std::shared_ptr<const Search>> search = Find(question, nodes);
    if (!search && search.error().code == Code::kForbidden) return {.no_source = Denied("list their pods")};
    if (!search) return {.errors = {"could not look for GPU exporters: " + search.error().message}};
    const ExportersByNode& exporters = (*search)->exporters;
    std::erase_if(nodes, [&](const Text& node) { return !exporters.contains(node); });
    if (nodes.empty())
      return {.no_source =
                  "no GPU exporter was found on the nodes; name a Prometheus with --gpu-metrics prometheus:URL"};
    ScrapeDue(nodes, exporters, question);
    return Collect(nodes, question);
  }

 private:
  struct Search {
    ExportersByNode exporters;
    Text node;
    bool has_amd = false;
  };
  struct NodeState {
    GpuWindow window;
    std::mutex scraping;  // Held through a scrape, so that a second caller waits for its result.
    Time tried_at;
    std::optional<Error> failure;
  };

  static std::string Denied(std::string_view what) {
    return fmt::format(
        "reading the GPU exporters takes the right to {}; if there is a Prometheus, name it with --gpu-metrics "
        "prometheus:URL",
        what);
  }

  // A command about one node looks only there. Whoever asks again is a server, which soon needs them all.
  Result<std::shared_ptr<const Search>> Find(const GpuQuestion& question, const std::set<Text>& nodes) const {
    const bool wants_amd = std::ranges::any_of(question.pods, WantsAmd);
    const Text only = nodes.size() == 1 ? *nodes.begin() : Text();
    const auto is_usable = [&](const Result<std::shared_ptr<const Search>>& last, Duration age) {
      if (!last) return age < (IsDenial(last.error().code) ? kSearchInterval : kLeastScrapeInterval);
      return age < kSearchInterval && ((*last)->has_amd || !wants_amd) &&
             ((*last)->node.empty() || (*last)->node == only);
    };
    const auto search = [&]() -> Result<std::shared_ptr<const Search>> {
      const Text node = has_searched_.exchange(true) ? Text() : only;
      Result<ExportersByNode> found = FindExporters(*client_, {ns_, node, wants_amd, question.stop});
      RETURN_IF_ERROR(found);
      return std::make_shared<const Search>(Search{*std::move(found), node, wants_amd});
    };
    // A search that was under way can have been a narrower one.
    const auto first = search_.Get(is_usable, search, question.stop);
    return !first || is_usable(first, {}) ? first : search_.Get(is_usable, search, question.stop);
  }

  Result<std::vector<GpuDevice>> Scrape(const GpuExporter& exporter, const GpuQuestion& question) const {
    const auto get = [&](std::string_view scheme) {
      return client_->Get({.path = fmt::format("/api/v1/namespaces/{}/pods/{}{}:{}/proxy/metrics",
                                               EscapeUrl(exporter.ns), scheme, EscapeUrl(exporter.pod), exporter.port),
                           .accept = "text/plain, */*",
                           .idle_timeout = kScrapePatience,
                           .stop = question.stop});
    };
    Result<HttpResponse> response = get("");
    // One that serves TLS answers plain HTTP with a 400.
    if (!response && response.error().code == Code::kInvalid) response = get("https:");
    RETURN_IF_ERROR(response);
    return ParseGpuScrape(*response->body, question.now);
  }

  std::shared_ptr<NodeState> StateOf(const Text& node) const {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<NodeState>& state = nodes_[node];
    if (state == nullptr) state = std::make_shared<NodeState>();
    return state;
  }

  void ScrapeDue(const std::set<Text>& nodes, const ExportersByNode& exporters, const GpuQuestion& question) const {
    const Duration interval =
        std::clamp(std::ssize(exporters) * kScrapeIntervalForEachNode, kLeastScrapeInterval, kMostScrapeInterval);
    const std::vector<Text> list(nodes.begin(), nodes.end());
    // Where a firewall or a missing right stops the first scrapes, it would stop them all.
    std::vector<Error> failures;
    bool has_any_answered = false;
    ForEachInParallel(list.size(), kParallelScrapes, [&](std::size_t i) {
      const std::shared_ptr<NodeState> state = StateOf(list[i]);
      const std::scoped_lock one_at_a_time(state->scraping);
      std::unique_lock lock(mutex_);
      has_any_answered |= IsSet(state->tried_at) && !state->failure;
      if (question.now - state->tried_at < interval) return;
      Result<std::vector<GpuDevice>> scrape;
      if (!has_any_answered && failures.size() >= kParallelScrapes) scrape = Failure(failures.front());
      lock.unlock();
      if (scrape) scrape = Scrape(exporters.at(list[i]), question);
      if (question.stop.stop_requested()) return;
      lock.lock();
      state->tried_at = question.now;
      state->failure = scrape ? std::nullopt : std::optional(scrape.error());
      has_any_answered |= scrape.has_value();
      if (!scrape) failures.push_back(scrape.error());
      state->window.Add(std::move(scrape).value_or(std::vector<GpuDevice>()), question.now);
    });
  }

  GpuReading Collect(const std::set<Text>& nodes, const GpuQuestion& question) const {
    const std::scoped_lock lock(mutex_);
    std::erase_if(nodes_, [&](const auto& entry) {
      return entry.second.use_count() == 1 && question.now - entry.second->tried_at > GpuWindow::kLongestGap;
    });
    // An exporter is believed only about the pods of its own node.
    DeviceTable table(question.pods);
    for (const PodPtr& pod : question.pods) {
      const auto state = nodes_.find(pod->node);
      if (state == nodes_.end()) continue;
      for (GpuDevice& device : state->second->window.DevicesOf(*pod)) {
        for (std::size_t i = 0; i < kGpuMeasures; ++i) {
          if (question.spans[i] == Duration::zero()) device.series[i] = GpuSeries();
        }
        table.Add(std::move(device));
      }
    }
    GpuReading reading{.devices = std::move(table).Finish()};
    std::vector<std::string> failed;
    std::size_t denied = 0;
    const Error* first = nullptr;
    for (const auto& [node, state] : nodes_) {
      if (!state->failure || !nodes.contains(node)) continue;
      failed.push_back(node.str());
      denied += state->failure->code == Code::kForbidden ? 1 : 0;
      if (first == nullptr) first = &*state->failure;
    }
    if (denied == nodes.size()) {
      reading.no_source = Denied("get pods/proxy in their namespace");
    } else if (first != nullptr) {
      reading.errors.push_back(
          fmt::format("could not read the GPU exporter on {}: {}", ListInWords(failed), first->message));
    }
    return reading;
  }

  std::shared_ptr<const KubernetesClient> client_;
  std::string ns_;
  mutable std::atomic<bool> has_searched_ = false;
  mutable SharedFetch<std::shared_ptr<const Search>> search_;
  mutable std::mutex mutex_;  // Guards `nodes_` and their states. Never held across I/O.
  mutable std::map<Text, std::shared_ptr<NodeState>> nodes_;
};

}  // namespace

GpuStorePtr OpenExporterStore(std::string_view ns, const GpuStoreOptions& options) {
  return std::make_shared<ExporterStore>(options.kubernetes, ns);
}

}  // namespace runlens
