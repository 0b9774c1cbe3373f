# Alerts on what `runlens serve` exposes at /metrics. docs/metrics.md says how to scrape it.
# Each takes the maximum over runlens's replicas, which all report the same. Kueue's own endpoint has some
# of the same names; `kueue_cluster_queue!=""` keeps those series out.
groups:
  # The monitors of Datadog's Kueue integration, with its windows and thresholds.
  - name: kueue
    rules:
      - alert: KueueClusterQueueNotActive
        expr: max by (kueue_cluster_queue) (kueue_cluster_queue_status{kueue_cluster_queue!="", status!="active"}) >= 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "ClusterQueue {{ $labels.kueue_cluster_queue }} admits nothing: it is pending or terminating."

      - record: kueue_cluster_queue:kueue_pending_workloads:avg10m
        expr: max by (kueue_cluster_queue, status) (avg_over_time(kueue_pending_workloads{kueue_cluster_queue!=""}[10m]))
      - alert: KueueBacklogGrowing
        expr: kueue_cluster_queue:kueue_pending_workloads:avg10m{status="active"} > 20 <= 50
        labels: {severity: warning}
        annotations: &backlog
          summary: "{{ $value | humanize }} {{ $labels.status }} Workloads wait in {{ $labels.kueue_cluster_queue }}."
      - alert: KueueBacklogGrowing
        expr: kueue_cluster_queue:kueue_pending_workloads:avg10m{status="active"} > 50
        labels: {severity: critical}
        annotations: *backlog

      # Kueue makes a series with its first count, which increase() never sees. So a series that a good scrape lacked
      # 5 minutes ago counts in full, as it does in Datadog.
      - record: series:kueue_admission_wait_time_seconds_sum:increase5m
        expr: |
          (kueue_admission_wait_time_seconds_sum{kueue_cluster_queue!=""}
            unless kueue_admission_wait_time_seconds_sum offset 5m
            and on (instance, endpoint) runlens_kueue_scrape_up offset 5m == 1)
          or increase(kueue_admission_wait_time_seconds_sum{kueue_cluster_queue!=""}[5m])
      - record: series:kueue_admission_wait_time_seconds_count:increase5m
        expr: |
          (kueue_admission_wait_time_seconds_count{kueue_cluster_queue!=""}
            unless kueue_admission_wait_time_seconds_count offset 5m
            and on (instance, endpoint) runlens_kueue_scrape_up offset 5m == 1)
          or increase(kueue_admission_wait_time_seconds_count{kueue_cluster_queue!=""}[5m])
      - record: series:kueue_evicted_workloads_total:increase5m
        expr: |
          (kueue_evicted_workloads_total{kueue_cluster_queue!=""}
            unless kueue_evicted_workloads_total offset 5m
            and on (instance, endpoint) runlens_kueue_scrape_up offset 5m == 1)
          or increase(kueue_evicted_workloads_total{kueue_cluster_queue!=""}[5m])

      - record: kueue_cluster_queue:kueue_admission_wait_time_seconds:mean5m
        expr: |
          sum by (kueue_cluster_queue) (series:kueue_admission_wait_time_seconds_sum:increase5m)
          / sum by (kueue_cluster_queue) (series:kueue_admission_wait_time_seconds_count:increase5m)
      - alert: KueueAdmissionWaitHigh
        expr: kueue_cluster_queue:kueue_admission_wait_time_seconds:mean5m > 60 <= 300
        labels: {severity: warning}
        annotations: &wait
          summary: "Workloads admitted to {{ $labels.kueue_cluster_queue }} had waited {{ $value | humanizeDuration }}."
      - alert: KueueAdmissionWaitHigh
        expr: kueue_cluster_queue:kueue_admission_wait_time_seconds:mean5m > 300
        labels: {severity: critical}
        annotations: *wait

      # A preemption is an eviction too, so adding preemptions would count it twice.
      - record: :kueue_evicted_workloads:increase5m
        expr: max(sum by (instance) (series:kueue_evicted_workloads_total:increase5m))
      - alert: KueueThrashing
        expr: :kueue_evicted_workloads:increase5m > 5 <= 15
        labels: {severity: warning}
        annotations: &thrashing
          summary: "Kueue evicted {{ $value | humanize }} Workloads in 5 minutes."
      - alert: KueueThrashing
        expr: :kueue_evicted_workloads:increase5m > 15
        labels: {severity: critical}
        annotations: *thrashing

  # What those monitors miss.
  - name: kueue-blind-spots
    rules:
      # BestEffortFIFO parks Workloads that lack quota as inadmissible.
      - alert: KueueInadmissibleBacklog
        expr: |
          max by (kueue_cluster_queue, status)
            (avg_over_time(kueue_pending_workloads{kueue_cluster_queue!="", status="inadmissible"}[10m])) > 20
        labels: {severity: warning}
        annotations: *backlog

      # Kueue observes a wait only when it ends.
      - alert: RunlensQueueStuck
        expr: |
          max by (queue) (runlens_queue_longest_wait_seconds{queue!=""}) > 3600
          unless on (queue) label_replace(
            increase(kueue_admitted_workloads_total{kueue_cluster_queue!=""}[1h]) > 0,
            "queue", "$1", "kueue_cluster_queue", "(.*)")
        labels: {severity: warning}
        annotations:
          summary: "A run has waited {{ $value | humanizeDuration }} in {{ $labels.queue }}, with no admission seen for an hour."
          next: "runlens queues {{ $labels.queue }} --pending"

      # Some of these are in no queue at all.
      - alert: RunlensRunsCannotBeAdmitted
        expr: |
          max by (namespace, queue, cause) (runlens_runs{
            cause=~"exceeds_max_quota|local_queue_missing|namespace_not_allowed|flavor_mismatch"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Runs in {{ $labels.namespace }} will wait until they or their queue are changed: {{ $labels.cause }}."
          next: "runlens runs -n {{ $labels.namespace }} --cause {{ $labels.cause }}"

  - name: runs
    rules:
      # The second part catches a namespace whose first run fails before Prometheus has seen its zeros.
      - alert: RunlensGpuHardwareFault
        expr: |
          max by (namespace) (
            increase(runlens_run_failures_total{cause="gpu_hardware_error"}[15m]) > 0
            or (runlens_run_failures_total{cause="gpu_hardware_error"} > 0
                unless last_over_time(runlens_run_failures_total{cause="gpu_hardware_error"}[1h] offset 15m)))
        labels: {severity: critical}
        annotations:
          summary: "A run in {{ $labels.namespace }} failed on a GPU fault."
          next: "runlens runs -n {{ $labels.namespace }} --cause gpu_hardware_error, then runlens why RUN names the node"

      - alert: RunlensFailingRunsHoldGpus
        expr: max by (namespace) (sum by (instance, namespace) (runlens_gpus_held_by_failing_runs)) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Failing runs in {{ $labels.namespace }} hold {{ $value }} GPUs."
          next: "runlens runs -n {{ $labels.namespace }} --lifecycle failed"

      # runlens has waited already, for as long as each run's own pace calls for.
      - alert: RunlensRunsGetNowhere
        expr: |
          max by (namespace, cause) (
            sum by (instance, namespace, cause) (runlens_runs{lifecycle="active", cause!=""})) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} active runs in {{ $labels.namespace }} need attention: {{ $labels.cause }}."
          next: "runlens why RUN -n {{ $labels.namespace }}, for each that the dashboard lists under that cause"

      - alert: RunlensGpusUnusable
        expr: max by (accelerator) (runlens_gpus{state="unusable"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} GPUs of type {{ $labels.accelerator }} cannot be used."
          next: "runlens nodes"

  # Without these, silence could mean that nobody is looking.
  - name: runlens
    rules:
      - alert: RunlensDown
        expr: absent(runlens_synced == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No runlens that has read the cluster is being scraped."

      - alert: RunlensSourceDown
        expr: min by (instance, system) (runlens_source_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "runlens cannot read all of {{ $labels.system }}, so its figures are stale or incomplete."
          next: "The query runlens_source_up == 0 names what it cannot read."

      - alert: RunlensKueueLeaderNotScraped
        expr: max by (instance) (runlens_kueue_scrape_leader) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "runlens gets no metrics from Kueue's leader; its log says why."

      - alert: RunlensDogstatsdDropping
        expr: max by (instance) (rate(runlens_dogstatsd_messages_total{result="dropped"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "runlens cannot deliver metrics to DogStatsD; its log says why."
