# Each field that runlens reads has a value of its own here, so that a wrong protobuf number shows.
apiVersion: v1
kind: Pod
metadata:
  name: trainer
  labels: {app: trainer}
  annotations: {kueue.x-k8s.io/workload: job-train-1, example.com/command: "train --token hunter2"}
  ownerReferences: [{apiVersion: batch/v1, kind: Job, name: train, uid: job-uid, controller: true}]
spec:
  nodeName: gpu-9
  restartPolicy: OnFailure
  schedulerName: gang
  activeDeadlineSeconds: 600
  priorityClassName: system-cluster-critical
  nodeSelector: {pool: a}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: zone, operator: In, values: [a, b]}]
            matchFields: [{key: metadata.name, operator: NotIn, values: [gpu-1]}]
  tolerations: [{key: spot, operator: Equal, value: "yes", effect: NoExecute, tolerationSeconds: 7}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: corpus}}, {name: tmp, emptyDir: {}}]
  resourceClaims: [{name: a, resourceClaimName: shared}, {name: b, resourceClaimTemplateName: one-gpu}]
  initContainers:
    - {name: proxy, image: proxy, restartPolicy: Always, resources: {requests: {cpu: 500m}}}
    - {name: fetch, image: fetch, resources: {requests: {memory: 2Gi}}}
  containers:
    - name: main
      image: trainer
      command: [train, --token, hunter2]
      env: [{name: TOKEN, value: hunter2}]
      resources: {requests: {cpu: 1, memory: 1Gi}, limits: {nvidia.com/gpu: 2}}
status:
  phase: Running
  reason: PodReason
  message: pod message
  startTime: "2026-01-05T10:00:01Z"
  conditions:
    - {type: Ready, status: "False", reason: R, message: M, lastProbeTime: "2026-01-05T10:00:02Z", lastTransitionTime: "2026-01-05T10:00:03Z"}
    - {type: Initialized, status: "True"}
  resourceClaimStatuses: [{name: b, resourceClaimName: trainer-b-x}]
  initContainerStatuses:
    - {name: proxy, image: proxy, imageID: "", ready: true, restartCount: 0, state: {running: {startedAt: "2026-01-05T10:00:04Z"}}}
  containerStatuses:
    - name: main
      image: trainer
      imageID: ""
      ready: false
      restartCount: 3
      allocatedResources: {cpu: 2}
      resources: {requests: {cpu: 3}}
      state: {waiting: {reason: CrashLoopBackOff, message: back-off}}
      lastState:
        terminated: {exitCode: 137, reason: OOMKilled, message: tail, startedAt: "2026-01-05T10:00:05Z", finishedAt: "2026-01-05T10:00:06Z"}
---
apiVersion: v1
kind: Pod
metadata: {name: gated}
spec:
  schedulingGates: [{name: kueue.x-k8s.io/admission}]
  resources: {requests: {cpu: 4}}
  containers: [{name: main, image: trainer, resources: {requests: {cpu: 1}}}]
---
apiVersion: v1
kind: Node
metadata: {name: gpu-9, labels: {pool: a}}
spec: {unschedulable: true, taints: [{key: spot, value: "yes", effect: NoExecute}]}
status:
  capacity: {nvidia.com/gpu: 8}
  allocatable: {nvidia.com/gpu: 7}
  conditions: [{type: Ready, status: "True", reason: R, message: M, lastTransitionTime: "2026-01-05T10:00:03Z"}]
---
apiVersion: v1
kind: Event
metadata: {name: mount}
involvedObject: {kind: Pod, namespace: wire, name: trainer, uid: pod-uid, fieldPath: "spec.containers{main}"}
type: Warning
reason: FailedMount
message: no such secret
count: 4
firstTimestamp: "2026-01-05T10:00:01Z"
lastTimestamp: "2026-01-05T10:00:02Z"
---
apiVersion: v1
kind: Event
metadata: {name: series}
involvedObject: {kind: Pod, namespace: wire, name: gated, uid: other-uid}
type: Warning
reason: FailedScheduling
action: Scheduling
reportingComponent: scheduler
reportingInstance: one
eventTime: "2026-01-05T10:00:01.250000Z"
series: {count: 9, lastObservedTime: "2026-01-05T10:00:09.500000Z"}
---
apiVersion: v1
kind: Event
metadata: {name: normal}
involvedObject: {kind: Pod, namespace: wire, name: trainer}
type: Normal
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: corpus}
spec: {accessModes: [ReadWriteOnce], storageClassName: fast, volumeName: pv-1, resources: {requests: {storage: 1Gi}}}
status:
  phase: Bound
  conditions: [{type: Resizing, status: "True", reason: R, message: M, lastTransitionTime: "2026-01-05T10:00:03Z"}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: train}
spec:
  parallelism: 8
  completions: 6
  backoffLimit: 5
  activeDeadlineSeconds: 600
  suspend: true
  managedBy: kueue.x-k8s.io/multikueue
  template:
    metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: rack}}
    spec: {restartPolicy: Never, containers: [{name: main, image: trainer, resources: {limits: {nvidia.com/gpu: 2}}}]}
status:
  active: 4
  ready: 3
  succeeded: 2
  failed: 1
  startTime: "2026-01-05T10:00:01Z"
  conditions: [{type: Suspended, status: "True", reason: R, message: M, lastProbeTime: "2026-01-05T10:00:02Z", lastTransitionTime: "2026-01-05T10:00:03Z"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 6
  paused: true
  progressDeadlineSeconds: 60
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web}]}}
status:
  observedGeneration: 1
  replicas: 5
  updatedReplicas: 4
  readyReplicas: 3
  availableReplicas: 2
  conditions: [{type: Progressing, status: "True", reason: R, message: M, lastUpdateTime: "2026-01-05T10:00:02Z", lastTransitionTime: "2026-01-05T10:00:03Z"}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web-1}
spec:
  replicas: 6
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web}]}}
status:
  observedGeneration: 1
  replicas: 5
  readyReplicas: 3
  availableReplicas: 2
  conditions: [{type: ReplicaFailure, status: "True", reason: R, message: M, lastTransitionTime: "2026-01-05T10:00:03Z"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 6
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: db}]}}
status:
  observedGeneration: 1
  replicas: 5
  updatedReplicas: 4
  readyReplicas: 3
  availableReplicas: 2
  currentRevision: db-old
  updateRevision: db-new
  conditions: [{type: Odd, status: "True", reason: R, message: M, lastTransitionTime: "2026-01-05T10:00:03Z"}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: plugin}
spec:
  selector: {matchLabels: {app: plugin}}
  template: {metadata: {labels: {app: plugin}}, spec: {containers: [{name: main, image: plugin}]}}
status:
  observedGeneration: 1
  desiredNumberScheduled: 6
  currentNumberScheduled: 5
  updatedNumberScheduled: 4
  numberReady: 3
  numberAvailable: 2
  conditions: [{type: Odd, status: "True", reason: R, message: M, lastTransitionTime: "2026-01-05T10:00:03Z"}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: gpu-9-slice}
spec:
  driver: gpu.nvidia.com
  nodeName: gpu-9
  pool: {name: pool-9, generation: 3, resourceSliceCount: 1}
  devices:
    - name: gpu-0
      attributes:
        type: {string: mig}
        gpu.nvidia.com/productName: {string: H100}
        uuid: {string: MIG-1}
        parentUUID: {string: GPU-1}
        index: {int: 0}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: shared}
spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}]}}
status:
  allocation: {devices: {results: [{request: gpu, driver: gpu.nvidia.com, pool: pool-9, device: gpu-0}]}}
