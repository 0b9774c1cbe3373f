# One team's run waits for another team's, which has a time limit.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: h100}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: shared}
spec:
  namespaceSelector: {}
  resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors: [{name: h100, resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {namespace: vision-lab, name: gpus}
spec: {clusterQueue: shared}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata: {namespace: vision-lab, name: tune, creationTimestamp: "2026-01-05T10:00:00Z"}
spec:
  queueName: gpus
  podSets:
    - {name: main, count: 1, template: {spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 8}}}]}}}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {namespace: rivals, name: gpus}
spec: {clusterQueue: shared}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata: {namespace: rivals, name: pretrain, creationTimestamp: "2026-01-05T10:00:00Z"}
spec:
  queueName: gpus
  maximumExecutionTimeSeconds: 3600
  podSets:
    - {name: main, count: 1, template: {spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 8}}}]}}}
status:
  admission:
    clusterQueue: shared
    podSetAssignments: [{name: main, count: 1, flavors: {nvidia.com/gpu: h100}, resourceUsage: {nvidia.com/gpu: 8}}]
  conditions:
    - {type: QuotaReserved, status: "True", lastTransitionTime: "2026-01-05T10:00:00Z"}
    - {type: Admitted, status: "True", lastTransitionTime: "2026-01-05T10:00:00Z"}
