#include "metrics/own_table.h"

#include "metrics/goodput.h"

namespace runlens {
namespace {

using enum MetricType;

constexpr OwnMetric kPrometheus[] = {
    // Runs and GPUs.
    {"runlens_runs", kGauge, "run", "namespace queue lifecycle cause", "Runs. The queue is their ClusterQueue."},
    {"runlens_run_failures_total", kCounter, "run", "namespace cause",
     "Runs that began to fail while this server watched, each counted once, after its logs were read."},
    {"runlens_gpu_capacity", kGauge, "gpu", "accelerator", "GPUs on all nodes."},
    {"runlens_gpus", kGauge, "gpu", "accelerator state", "GPUs that are used, free or unusable."},
    {"runlens_gpus_held_by_failing_runs", kGauge, "gpu", "namespace queue cause", "GPUs that failed runs still hold."},
    {"runlens_queue_oldest_waiting_run_age_seconds", kGauge, "second", "queue",
     "Since the oldest waiting run of a ClusterQueue was created, or 0."},
    {"runlens_queue_longest_wait_seconds", kGauge, "second", "queue",
     "The same, but since it last began to wait, and without runs that a user suspended."},
    {"kueue_topology_domains", kGauge, "domain", "kueue_resource_flavor domain domain_short state",
     "Domains of a topology level whose GPUs are available, partially_used or fully_used."},

    // runlens itself.
    {"runlens_build_info", kGauge, "", "version", "Always 1: the version of runlens."},
    {"runlens_synced", kGauge, "", "", "1 once the cluster has been read."},
    {"runlens_cluster_up", kGauge, "", "", "1 while the cluster has been read and its pods are current."},
    {"runlens_source_up", kGauge, "", "system resource", "1 while a kind of object is read in full and current."},
    {"runlens_source_stale_seconds", kGauge, "second", "system resource",
     "Since a kind of object that was read stopped being current, or 0."},
    {"runlens_history_up", kGauge, "", "", "1 if the last write to the history succeeded."},
    {"runlens_history_failed_writes_total", kCounter, "write", "",
     "Writes to the history that failed, and were put off."},
    {"runlens_notifications_total", kCounter, "event", "sink result",
     "Notifications that were delivered, failed an attempt, or were dropped."},
    {"runlens_notifications_queued", kGauge, "event", "sink", "Notifications that have yet to be delivered."},
    {"runlens_http_requests_total", kCounter, "request", "route code", "Requests that were answered."},
    {"runlens_http_request_duration_seconds", kHistogram, "second", "route", "Until a reply began."},
    {"runlens_kueue_scrape_up", kGauge, "", "endpoint", "1 if the last scrape of Kueue succeeded."},
    {"runlens_kueue_scrape_leader", kGauge, "", "endpoint", "1 if it succeeded, and the replica is no follower."},
    {"runlens_kueue_scrape_duration_seconds", kGauge, "second", "endpoint", "Length of the last scrape."},
    {"runlens_kueue_scrape_samples", kGauge, "sample", "endpoint", "Samples in the last scrape."},
    {"runlens_kueue_scrape_unknown_metrics", kGauge, "metric", "endpoint",
     "Metrics of the last scrape that were skipped, having no curated name."},
    {"runlens_dogstatsd_messages_total", kCounter, "message", "result", "DogStatsD messages, sent or dropped."},
};

constexpr std::string_view kDomainTags = "kueue_resource_flavor domain domain_short";

constexpr OwnMetric kDatadog[] = {
    {kAdmittedTime, kCounter, "GPU-hour",
     "kube_namespace kueue_workload kueue_local_queue kueue_cluster_queue job_scheduler job_scheduler_workload "
     "job_scheduler_queue gpu_type",
     "Time admitted with all pods ready."},
    {kBadputTime, kCounter, "GPU-hour",
     "kube_namespace kueue_workload kueue_local_queue kueue_cluster_queue job_scheduler job_scheduler_workload "
     "job_scheduler_queue gpu_type reason scheduler_reason",
     "Time queued, starting or evicted."},
    {"kueue.topology_domains.total", kGauge, "domain", kDomainTags, "Domains of a topology level that have GPUs."},
    {"kueue.topology_domains.available", kGauge, "domain", kDomainTags, "Those with no GPU in use."},
    {"kueue.topology_domains.partially_used", kGauge, "domain", kDomainTags, "Those with some in use."},
    {"kueue.topology_domains.fully_used", kGauge, "domain", kDomainTags, "Those with all in use."},
};

}  // namespace

std::span<const OwnMetric> OwnPrometheusMetrics() { return kPrometheus; }
std::span<const OwnMetric> OwnDatadogMetrics() { return kDatadog; }

}  // namespace runlens
