# promtool test rules deploy/prometheus/rules_test.yaml
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: a queue that stays inactive, and not one that was so briefly
    interval: 1m
    input_series:
      - {series: 'kueue_cluster_queue_status{kueue_cluster_queue="a", status="pending"}', values: 1x10}
      - {series: 'kueue_cluster_queue_status{kueue_cluster_queue="b", status="pending"}', values: 0 0 0 1 1 0+0x5}
      - {series: 'kueue_cluster_queue_status{kueue_cluster_queue="b", status="active"}', values: 1 1 1 0 0 1x5}
      - {series: 'kueue_cluster_queue_status{cluster_queue="from-kueue-itself", status="pending"}', values: 1x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: KueueClusterQueueNotActive}
      - eval_time: 9m
        alertname: KueueClusterQueueNotActive
        exp_alerts:
          - exp_labels: {severity: critical, kueue_cluster_queue: a}
            exp_annotations: {summary: "ClusterQueue a admits nothing: it is pending or terminating."}

  - name: backlogs, seen by two replicas
    interval: 1m
    input_series:
      - {series: 'kueue_pending_workloads{kueue_cluster_queue="a", status="active", instance="1"}', values: 20x10}
      - {series: 'kueue_pending_workloads{kueue_cluster_queue="a", status="active", instance="2"}', values: 20x10}
      - {series: 'kueue_pending_workloads{kueue_cluster_queue="b", status="active"}', values: 21x10}
      - {series: 'kueue_pending_workloads{kueue_cluster_queue="c", status="active"}', values: 51x10}
      - {series: 'kueue_pending_workloads{kueue_cluster_queue="d", status="inadmissible"}', values: 90x10}
    alert_rule_test:
      - eval_time: 10m
        alertname: KueueBacklogGrowing
        exp_alerts:
          - exp_labels: {severity: warning, kueue_cluster_queue: b, status: active}
            exp_annotations: {summary: 21 active Workloads wait in b.}
          - exp_labels: {severity: critical, kueue_cluster_queue: c, status: active}
            exp_annotations: {summary: 51 active Workloads wait in c.}
      - eval_time: 10m
        alertname: KueueInadmissibleBacklog
        exp_alerts:
          - exp_labels: {severity: warning, kueue_cluster_queue: d, status: inadmissible}
            exp_annotations: {summary: 90 inadmissible Workloads wait in d.}

  - name: long waits for admission, and not a queue that admitted nothing
    interval: 1m
    input_series:
      - {series: 'kueue_admission_wait_time_seconds_sum{kueue_cluster_queue="a"}', values: 0+120x10}
      - {series: 'kueue_admission_wait_time_seconds_count{kueue_cluster_queue="a"}', values: 0+1x10}
      - {series: 'kueue_admission_wait_time_seconds_sum{kueue_cluster_queue="b"}', values: 0+1024x10}
      - {series: 'kueue_admission_wait_time_seconds_count{kueue_cluster_queue="b"}', values: 0+2x10}
      - {series: 'kueue_admission_wait_time_seconds_sum{kueue_cluster_queue="idle"}', values: 9000x10}
      - {series: 'kueue_admission_wait_time_seconds_count{kueue_cluster_queue="idle"}', values: 1x10}
    alert_rule_test:
      - eval_time: 10m
        alertname: KueueAdmissionWaitHigh
        exp_alerts:
          - exp_labels: {severity: warning, kueue_cluster_queue: a}
            exp_annotations: {summary: Workloads admitted to a had waited 2m 0s.}
          - exp_labels: {severity: critical, kueue_cluster_queue: b}
            exp_annotations: {summary: Workloads admitted to b had waited 8m 32s.}

  - name: a preemption counts once
    interval: 1m
    input_series:
      - {series: 'kueue_evicted_workloads_total{kueue_cluster_queue="a", instance="1"}', values: 0+1x9 11+2x9 33+4x9}
      - {series: 'kueue_evicted_workloads_total{kueue_cluster_queue="a", instance="2"}', values: 0+1x9 11+2x9 33+4x9}
      - {series: 'kueue_preempted_workloads_total{preempting_cluster_queue="a"}', values: 0+1x9 11+2x9 33+4x9}
    alert_rule_test:
      - {eval_time: 9m, alertname: KueueThrashing}
      - eval_time: 19m
        alertname: KueueThrashing
        exp_alerts:
          - {exp_labels: {severity: warning}, exp_annotations: {summary: Kueue evicted 10 Workloads in 5 minutes.}}
      - eval_time: 29m
        alertname: KueueThrashing
        exp_alerts:
          - {exp_labels: {severity: critical}, exp_annotations: {summary: Kueue evicted 20 Workloads in 5 minutes.}}

  - name: the first counts of a series, and not old ones that a new runlens finds
    interval: 1m
    input_series:
      - {series: 'runlens_kueue_scrape_up{instance="1", endpoint="e"}', values: 1x30}
      - series: 'kueue_evicted_workloads_total{kueue_cluster_queue="a", instance="1", endpoint="e"}'
        values: _x10 20x20
      - series: 'kueue_admission_wait_time_seconds_sum{kueue_cluster_queue="a", instance="1", endpoint="e"}'
        values: _x10 600x20
      - series: 'kueue_admission_wait_time_seconds_count{kueue_cluster_queue="a", instance="1", endpoint="e"}'
        values: _x10 1x20
      - {series: 'runlens_kueue_scrape_up{instance="2", endpoint="e"}', values: _x20 1x10}
      - series: 'kueue_evicted_workloads_total{kueue_cluster_queue="a", instance="2", endpoint="e"}'
        values: _x20 20x10
    alert_rule_test:
      - eval_time: 12m
        alertname: KueueThrashing
        exp_alerts:
          - {exp_labels: {severity: critical}, exp_annotations: {summary: Kueue evicted 20 Workloads in 5 minutes.}}
      - eval_time: 12m
        alertname: KueueAdmissionWaitHigh
        exp_alerts:
          - exp_labels: {severity: critical, kueue_cluster_queue: a}
            exp_annotations: {summary: Workloads admitted to a had waited 10m 0s.}
      - {eval_time: 22m, alertname: KueueThrashing}
      - {eval_time: 22m, alertname: KueueAdmissionWaitHigh}

  - name: a stuck queue, and not a long one that moves
    interval: 1m
    input_series:
      - {series: 'runlens_queue_longest_wait_seconds{queue="stuck"}', values: 0+60x70}
      - {series: 'runlens_queue_longest_wait_seconds{queue="busy"}', values: 0+60x70}
      - {series: 'kueue_admitted_workloads_total{kueue_cluster_queue="stuck"}', values: 5x70}
      - {series: 'kueue_admitted_workloads_total{kueue_cluster_queue="busy"}', values: 5+1x70}
    alert_rule_test:
      - {eval_time: 59m, alertname: RunlensQueueStuck}
      - eval_time: 70m
        alertname: RunlensQueueStuck
        exp_alerts:
          - exp_labels: {severity: warning, queue: stuck}
            exp_annotations:
              summary: A run has waited 1h 10m 0s in stuck, with no admission seen for an hour.
              next: runlens queues stuck --pending

  - name: runs that can never be admitted
    interval: 1m
    input_series:
      - {series: 'runlens_runs{namespace="a", lifecycle="waiting", cause="local_queue_missing"}', values: 1x20}
      - {series: 'runlens_runs{namespace="a", queue="q", lifecycle="waiting", cause="waiting_for_quota"}', values: 9x20}
    alert_rule_test:
      - eval_time: 20m
        alertname: RunlensRunsCannotBeAdmitted
        exp_alerts:
          - exp_labels: {severity: warning, namespace: a, cause: local_queue_missing}
            exp_annotations:
              summary: "Runs in a will wait until they or their queue are changed: local_queue_missing."
              next: runlens runs -n a --cause local_queue_missing

  - name: the first GPU fault fires, also in a new namespace; a restart or a gap does not
    interval: 1m
    input_series:
      - {series: 'runlens_run_failures_total{namespace="a", cause="gpu_hardware_error"}', values: 0+0x19 1x20 _x10 1x10 0+0x10}
      - {series: 'runlens_run_failures_total{namespace="new", cause="gpu_hardware_error"}', values: _x20 1x55}
      - {series: 'runlens_run_failures_total{namespace="b", cause="application_error"}', values: 0+1x75}
    alert_rule_test:
      - {eval_time: 19m, alertname: RunlensGpuHardwareFault}
      - eval_time: 21m
        alertname: RunlensGpuHardwareFault
        exp_alerts:
          - exp_labels: {severity: critical, namespace: a}
            exp_annotations:
              summary: A run in a failed on a GPU fault.
              next: runlens runs -n a --cause gpu_hardware_error, then runlens why RUN names the node
          - exp_labels: {severity: critical, namespace: new}
            exp_annotations:
              summary: A run in new failed on a GPU fault.
              next: runlens runs -n new --cause gpu_hardware_error, then runlens why RUN names the node
      - {eval_time: 40m, alertname: RunlensGpuHardwareFault}
      - {eval_time: 61m, alertname: RunlensGpuHardwareFault}
      - {eval_time: 70m, alertname: RunlensGpuHardwareFault}

  - name: hung runs in two queues, and neither healthy nor waiting ones
    interval: 1m
    input_series:
      - {series: 'runlens_runs{namespace="a", queue="x", lifecycle="active", cause="hung"}', values: 1x10}
      - {series: 'runlens_runs{namespace="a", queue="y", lifecycle="active", cause="hung"}', values: 1x10}
      - {series: 'runlens_runs{namespace="b", lifecycle="active"}', values: 5x10}
      - {series: 'runlens_runs{namespace="b", lifecycle="waiting", cause="queued"}', values: 5x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: RunlensRunsGetNowhere}
      - eval_time: 6m
        alertname: RunlensRunsGetNowhere
        exp_alerts:
          - exp_labels: {severity: warning, namespace: a, cause: hung}
            exp_annotations:
              summary: "2 active runs in a need attention: hung."
              next: runlens why RUN -n a, for each that the dashboard lists under that cause

  - name: idle GPUs
    interval: 1m
    input_series:
      - {series: 'runlens_gpus_held_by_failing_runs{namespace="a", cause="crash_loop"}', values: 8x30}
      - {series: 'runlens_gpus_held_by_failing_runs{namespace="a", cause="image_pull_failed"}', values: 1x30}
      - {series: 'runlens_gpus_held_by_failing_runs{namespace="b", cause="application_error"}', values: 0+0x30}
      - {series: 'runlens_gpus{accelerator="H100", state="unusable"}', values: 2x30}
      - {series: 'runlens_gpus{accelerator="L4", state="free"}', values: 2x30}
    alert_rule_test:
      - eval_time: 15m
        alertname: RunlensFailingRunsHoldGpus
        exp_alerts:
          - exp_labels: {severity: warning, namespace: a}
            exp_annotations: {summary: Failing runs in a hold 9 GPUs., next: runlens runs -n a --lifecycle failed}
      - eval_time: 30m
        alertname: RunlensGpusUnusable
        exp_alerts:
          - exp_labels: {severity: warning, accelerator: H100}
            exp_annotations: {summary: 2 GPUs of type H100 cannot be used., next: runlens nodes}

  - name: runlens cannot see or send
    interval: 1m
    input_series:
      - {series: runlens_synced, values: 1x10 stale}
      - {series: 'runlens_source_up{instance="1", system="kubernetes", resource="pods"}', values: 0+0x20}
      - {series: 'runlens_source_up{instance="1", system="nomad", resource="jobs"}', values: 1x20}
      - {series: 'runlens_kueue_scrape_leader{instance="1", endpoint="a"}', values: 0+0x20}
      - {series: 'runlens_kueue_scrape_leader{instance="1", endpoint="b"}', values: 1x10 0+0x9}
      - {series: 'runlens_dogstatsd_messages_total{instance="1", result="dropped"}', values: 0+100x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: RunlensDown}
      - {eval_time: 10m, alertname: RunlensKueueLeaderNotScraped}
      - eval_time: 20m
        alertname: RunlensDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No runlens that has read the cluster is being scraped.}
      - eval_time: 20m
        alertname: RunlensSourceDown
        exp_alerts:
          - exp_labels: {severity: warning, instance: "1", system: kubernetes}
            exp_annotations:
              summary: runlens cannot read all of kubernetes, so its figures are stale or incomplete.
              next: The query runlens_source_up == 0 names what it cannot read.
      - eval_time: 20m
        alertname: RunlensKueueLeaderNotScraped
        exp_alerts:
          - exp_labels: {severity: warning, instance: "1"}
            exp_annotations: {summary: runlens gets no metrics from Kueue's leader; its log says why.}
      - eval_time: 20m
        alertname: RunlensDogstatsdDropping
        exp_alerts:
          - exp_labels: {severity: warning, instance: "1"}
            exp_annotations: {summary: runlens cannot deliver metrics to DogStatsD; its log says why.}
