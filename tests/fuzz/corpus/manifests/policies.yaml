apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata: {name: torch}
spec:
  mlPolicy:
    mpi: {}
  template:
    spec:
      replicatedJobs:
      - name: node
        template:
          metadata:
            labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}
          spec:
            completions: 1
            parallelism: 1
            template:
              spec:
                containers:
                - image: registry.example/train:1
                  name: node
                  resources:
                    limits: {nvidia.com/gpu: 1}
                restartPolicy: Never
---
apiVersion: v1
kind: LimitRange
metadata: {creationTimestamp: '2026-09-21T13:13:20Z', name: limits, namespace: team,
  uid: team-LimitRange-limits}
spec:
  limits:
  - max: {cpu: 1}
    type: Container
status: {}
---
apiVersion: v1
kind: ResourceQuota
metadata: {creationTimestamp: '2026-09-21T13:13:20Z', name: budget, namespace: team,
  uid: team-ResourceQuota-budget}
spec:
  hard: &id001 {pods: 1}
status:
  hard: *id001
  used: {}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: kata}
overhead:
  podFixed: {cpu: '1'}
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  labels: {}
  name: new
  namespace: team
spec:
  runtimeRef: {name: torch}
