# Objects for object_decoder_test.cc. Each line of `want` must be in the description of the decoded object.
case: nulls, bare numbers and missing identity
apiVersion: v1
kind: Pod
status: {phase: Odd, conditions: null, startTime: null}
spec: {containers: [null, {name: a, resources: {limits: {cpu: 0.5, nvidia.com/gpu: 1k}, requests: null}}]}
metadata: {name: p, labels: {version: 2, canary: true}, ownerReferences: [{kind: Job, name: j}]}
want:
  - (ns=default name=p uid=no-uid:Pod:default:p labels={canary:true version:2}
  - uid=no-uid:Job:default:j
  - (phase=4 spec=(containers=[(name=a requests={cpu:500 nvidia.com/gpu:1000}
---
case: a resize that cannot be met is not charged
apiVersion: v1
kind: Pod
metadata: {name: p}
spec: {overhead: {cpu: 100m}, containers: [{name: a, resources: {requests: {cpu: 64, nvidia.com/gpu: 1}}}]}
status:
  conditions: [{type: PodResizePending, status: "True", reason: Infeasible}]
  containerStatuses: [{allocatedResources: {cpu: 2}, name: a}]
  extendedResourceClaimStatus: {resourceClaimName: p-extended}
want: ["] requests={cpu:2100 nvidia.com/gpu:1}"]
---
case: a pod's limit stands in only where no container asks
apiVersion: v1
kind: Pod
metadata: {name: p}
spec: {resources: {limits: {cpu: 8, memory: 1k}}, containers: [{name: a, resources: {requests: {cpu: 1}}}]}
want: ["] requests={cpu:1000 memory:1000}"]
---
case: a bad quantity
apiVersion: v1
kind: Node
status: {capacity: {memory: 1K}}
metadata: {name: gpu-1}
want: ['Node gpu-1: "memory" is not a quantity']
---
case: a bad time
apiVersion: batch/v1
kind: Job
metadata: {name: j, creationTimestamp: yesterday}
want: ['Job default/j: "creationTimestamp" is not a time']
---
case: another group's Job
apiVersion: batch.example.com/v1alpha1
kind: Job
want: [unknown kind]
---
case: the events group
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: e, namespace: ns, creationTimestamp: "2026-01-05T10:00:07Z"}
type: Warning
regarding: {kind: Pod, name: p, fieldPath: "spec.initContainers{fetch}"}
note: it broke
deprecatedCount: 3
want: ["subject_uid=no-uid:Pod:ns:p container=fetch message=it broke count=3 first_at=00:07.0 last_at=00:07.0"]
---
case: a v1beta1 slice
apiVersion: resource.k8s.io/v1beta1
kind: ResourceSlice
metadata: {name: s}
spec: {devices: [{name: d, basic: {nodeName: gpu-1, attributes: {type: {string: gpu}}}}]}
want: ["devices=[(name=d type=gpu node=gpu-1)]"]
---
case: admin access
apiVersion: resource.k8s.io/v1beta2
kind: ResourceClaim
metadata: {name: c}
status: {allocation: {devices: {results: [{device: d, adminAccess: true}]}}}
want: ["devices=[(device=d admin_access=1)]"]
---
case: a Workload
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata: {name: w}
spec:
  queueName: lq
  priority: -5
  priorityClassRef: {kind: WorkloadPriorityClass, name: low}
  maximumExecutionTimeSeconds: 60
  podSets: [{count: 4, minCount: 2, topologyRequest: {required: rack}}]
status:
  admission: {clusterQueue: cq, podSetAssignments: [{flavors: {cpu: f}, resourceUsage: {cpu: 3}, count: 3}]}
  admissionChecks: [{name: c, state: Retry, message: m, lastTransitionTime: "2026-01-05T10:00:01Z"}]
  reclaimablePods: [{name: main, count: 1}]
  resourceRequests: [{name: main, resources: {cpu: 4}}]
  schedulingStats: {evictions: [{reason: r, underlyingCause: u, count: 2}]}
  requeueState: {count: 3, requeueAt: "2026-01-05T10:00:02Z"}
  unhealthyNodes: [{name: gpu-1}]
  clusterName: east
want:
  - >-
    (local_queue=lq priority=-5 priority_class=low active=1 cluster_queue=cq
    assignments=[(name=main flavors={cpu:f} usage={cpu:3000} count=3)]
    checks=[(name=c state=Retry message=m changed_at=00:01.0)] reclaimable=[(name=main count=1)]
    requests=[(name=main total={cpu:4000})] evictions=[(reason=r count=2)]
    requeue_at=00:02.0 unhealthy_nodes=[gpu-1] worker_cluster=east
    pod_sets=[(name=main count=4 min_count=2 required_topology=rack)])
---
case: a v1beta1 ClusterQueue, with a zero limit and a selector that matches all
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata: {name: cq}
spec:
  cohort: all
  stopPolicy: Hold
  queueingStrategy: StrictFIFO
  namespaceSelector: {}
  admissionChecks: [budget]
  preemption: {withinClusterQueue: LowerPriority, reclaimWithinCohort: Any}
  admissionScope: {admissionMode: Usage}
  resourceGroups: [{coveredResources: [cpu], flavors: [{name: f, resources: [{nominalQuota: 2, borrowingLimit: 0, name: cpu}]}]}]
status:
  pendingWorkloads: 3
  reservingWorkloads: 2
  admittedWorkloads: 1
  flavorsReservation: [{name: f, resources: [{total: 2, name: cpu}]}]
  flavorsUsage: [{name: f, resources: [{total: 1, name: cpu}]}]
want:
  - >-
    (state=(stop_policy=Hold pending=3 reserving=2 admitted=1 reservation=[(flavor=f total={cpu:2000})]
    usage=[(flavor=f total={cpu:1000})]) cohort=all
    resource_groups=[(covered=[cpu] flavors=[(flavor=f resources=[(resource=cpu nominal=2000 borrowing_limit=0)])])]
    strategy=StrictFIFO namespace_selector=0 admission_checks=[(name=budget)])
---
case: a LocalQueue
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: lq}
spec: {clusterQueue: cq, stopPolicy: HoldAndDrain}
want: [(state=(stop_policy=HoldAndDrain) cluster_queue=cq)]
---
case: an alpha Cohort
apiVersion: kueue.x-k8s.io/v1alpha1
kind: Cohort
metadata: {name: c}
spec: {parent: root, resourceGroups: [{flavors: [{name: f, resources: [{name: pods, nominalQuota: 9, lendingLimit: 4}]}]}]}
want: [parent=root, nominal=9 lending_limit=4]
---
case: a flavor
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: f}
spec: {nodeLabels: {a: b}, nodeTaints: [{key: t}], tolerations: [{key: u}], topologyName: racks}
want: ["(node_labels={a:b} node_taints=[(key=t)] tolerations=[(key=u)] topology=racks)"]
---
case: a check
apiVersion: kueue.x-k8s.io/v1beta2
kind: AdmissionCheck
metadata: {name: c}
spec: {controllerName: budget}
status: {conditions: [{type: Active, status: "True"}]}
want: ["conditions=[(type=Active status=True)])(controller=budget)"]
---
case: a topology
apiVersion: kueue.x-k8s.io/v1alpha1
kind: Topology
metadata: {name: t}
spec: {levels: [{nodeLabel: block}, {nodeLabel: rack}]}
want: ["levels=[block rack]"]
---
case: a Job that accepts fewer pods
apiVersion: batch/v1
kind: Job
metadata: {name: j, annotations: {kueue.x-k8s.io/job-min-parallelism: "2"}}
spec: {parallelism: "5", completions: 6.0}
status: {completionTime: "2026-01-05T10:00:01Z"}
want: ["completed_at=00:01.0 completions=6 pod_sets=[(name=main count=5 min_count=2)]"]
---
case: a JobSet counts pods, not Jobs
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: j}
spec:
  suspend: true
  replicatedJobs: [{name: driver}, {name: workers, replicas: 3, template: {spec: {parallelism: 4, completions: 2}}}]
status: {terminalState: Failed, replicatedJobsStatus: [{name: driver, failed: 1}, {name: workers, succeeded: 3}]}
want: ["suspended=1 phase=Failed succeeded=6 failed=1 pod_sets=[(name=driver count=1) (name=workers count=6)]"]
---
case: a TrainJob
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata: {name: t}
spec: {trainer: {numNodes: 2, command: [hunter2], resourcesPerNode: {limits: {nvidia.com/gpu: 8}}}}
status: {jobsStatus: [{name: node, active: 1}]}
want: ["active=2 pod_sets=[(name=node count=2", "] requests={nvidia.com/gpu:8}"]
---
case: a TrainJob that leaves its size to the runtime
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata: {name: t}
want: [(group=trainer.kubeflow.org type=TrainJob)]
---
case: an elastic PyTorchJob
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: p}
spec: {runPolicy: {suspend: true}, elasticPolicy: {minReplicas: 2}, pytorchReplicaSpecs: {Master: {}, Worker: {replicas: 4}}}
status: {replicaStatuses: {Master: {active: 1}, Worker: {active: 3, failed: 1}}}
want: ["suspended=1 active=4 failed=1 pod_sets=[(name=master count=1) (name=worker count=4 min_count=2)]"]
---
case: an MPIJob
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata: {name: m}
spec: {mpiReplicaSpecs: {Launcher: {}, Worker: {replicas: 2}}}
want: ["pod_sets=[(name=launcher count=1) (name=worker count=2)]"]
---
case: a RayJob
apiVersion: ray.io/v1
kind: RayJob
metadata: {name: r}
spec:
  entrypoint: python hunter2.py
  submitterPodTemplate: {}
  rayClusterSpec:
    enableInTreeAutoscaling: true
    workerGroupSpecs: [{groupName: TPU, replicas: 3, minReplicas: 1, numOfHosts: 4}, {groupName: idle, replicas: 2, suspend: true}]
    headGroupSpec: {}
status: {jobDeploymentStatus: Failed, jobStatus: FAILED, reason: AppFailed, message: m, endTime: "2026-01-05T10:00:01Z"}
want:
  - phase=Failed result=FAILED reason=AppFailed message=m completed_at=00:01.0
  - pod_sets=[(name=head count=1) (name=tpu count=12 min_count=4) (name=idle)]
---
case: a RayCluster
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: r}
spec: {headGroupSpec: {}, workerGroupSpecs: [{groupName: gpu, replicas: 9, maxReplicas: 2}]}
status: {state: ready, readyWorkerReplicas: 2, conditions: [{type: HeadPodReady, status: "True"}]}
want: ["phase=ready ready=3 pod_sets=[(name=head count=1) (name=gpu count=2)]"]
---
case: a LeaderWorkerSet with a leader's template
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: l}
spec: {replicas: 2, leaderWorkerTemplate: {size: 3, leaderTemplate: {}, workerTemplate: {}}}
status: {replicas: 2, readyReplicas: 1}
want: ["active=6 ready=3 available=3 pod_sets=[(name=leader count=2) (name=worker count=4)]"]
---
case: a LeaderWorkerSet without one
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: l}
spec: {leaderWorkerTemplate: {size: 3, workerTemplate: {}}}
want: ["pod_sets=[(name=main count=3)]"]
---
case: an AppWrapper
apiVersion: workload.codeflare.dev/v1beta2
kind: AppWrapper
metadata: {name: a}
spec:
  components:
    - template: {kind: Secret, stringData: {password: hunter2}}
    - template: {kind: PyTorchJob, spec: {pytorchReplicaSpecs: {Master: {}, Worker: {replicas: 3}}}}
    - template: {kind: Pod, spec: {containers: [{name: c, env: [{name: A, value: hunter2}]}]}}
    - template: {kind: Custom, spec: {template: {spec: {containers: [{name: d}]}}}}
      podSets: [{path: template.spec.template, replicas: 5}]
status: {phase: Running}
want:
  - phase=Running pod_sets=[(name=a-0 count=1) (name=a-1 count=3) (name=a-2 count=1 spec=(containers=[(name=c)]))
  - (name=a-3 count=5 spec=(containers=[(name=d)]))]
---
case: a Workflow
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: w, annotations: {workflows.argoproj.io/template: hunter2}}
spec: {suspend: true, arguments: {parameters: [{value: hunter2}]}}
status: {phase: Error, message: m, startedAt: "2026-01-05T10:00:01Z", finishedAt: "2026-01-05T10:00:02Z"}
want: [type=Workflow suspended=1 phase=Error message=m started_at=00:01.0 completed_at=00:02.0)]
