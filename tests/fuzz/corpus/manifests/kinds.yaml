apiVersion: batch/v1
kind: Job
metadata:
  labels: {kueue.x-k8s.io/queue-name: main}
  name: new
  namespace: team
spec:
  completions: 3
  parallelism: 5
  template:
    spec:
      containers:
      - image: registry.example/train:1
        name: main
        resources:
          limits: {nvidia.com/gpu: 2}
      restartPolicy: Never
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  labels: {kueue.x-k8s.io/queue-name: main}
  name: new
  namespace: team
spec:
  replicatedJobs:
  - name: node
    replicas: 2
    template:
      metadata:
        labels: {}
      spec:
        completions: 3
        parallelism: 3
        template:
          spec:
            containers:
            - image: registry.example/train:1
              name: main
              resources:
                limits: {nvidia.com/gpu: 1}
            restartPolicy: Never
---
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  labels: {kueue.x-k8s.io/queue-name: main}
  name: new
  namespace: team
spec:
  mpiReplicaSpecs:
    Launcher:
      template:
        spec:
          containers:
          - image: registry.example/train:1
            name: main
            resources:
              limits: {cpu: 1}
          restartPolicy: Never
    Worker:
      replicas: 2
      template:
        spec:
          containers:
          - image: registry.example/train:1
            name: main
            resources:
              limits: {nvidia.com/gpu: 4}
          restartPolicy: Never
---
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  labels: {kueue.x-k8s.io/queue-name: main}
  name: new
  namespace: team
spec:
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      template:
        spec:
          containers:
          - image: registry.example/train:1
            name: main
            resources:
              limits: {nvidia.com/gpu: 2}
          restartPolicy: Never
    Worker:
      replicas: 3
      template:
        spec:
          containers:
          - image: registry.example/train:1
            name: main
            resources:
              limits: {nvidia.com/gpu: 2}
          restartPolicy: Never
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  labels: {kueue.x-k8s.io/queue-name: main}
  name: new
  namespace: team
spec:
  tfReplicaSpecs:
    PS:
      replicas: 1
      template:
        spec:
          containers:
          - image: registry.example/train:1
            name: main
            resources:
              limits: {nvidia.com/gpu: 1}
          restartPolicy: Never
    Worker:
      replicas: 2
      template:
        spec:
          containers:
          - image: registry.example/train:1
            name: main
            resources:
              limits: {nvidia.com/gpu: 1}
          restartPolicy: Never
---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  labels: {kueue.x-k8s.io/queue-name: main}
  name: new
  namespace: team
spec:
  headGroupSpec:
    template:
      spec:
        containers:
        - image: registry.example/train:1
          name: main
          resources:
            limits: {nvidia.com/gpu: 1}
        restartPolicy: Never
  workerGroupSpecs:
  - groupName: gpu
    numOfHosts: 2
    replicas: 2
    template:
      spec:
        containers:
        - image: registry.example/train:1
          name: main
          resources:
            limits: {nvidia.com/gpu: 2}
        restartPolicy: Never
---
apiVersion: ray.io/v1
kind: RayJob
metadata:
  labels: {kueue.x-k8s.io/queue-name: main}
  name: new
  namespace: team
spec:
  rayClusterSpec:
    headGroupSpec:
      template:
        spec:
          containers:
          - image: registry.example/train:1
            name: main
            resources:
              limits: {nvidia.com/gpu: 1}
          restartPolicy: Never
    workerGroupSpecs:
    - groupName: gpu
      numOfHosts: 2
      replicas: 2
      template:
        spec:
          containers:
          - image: registry.example/train:1
            name: main
            resources:
              limits: {nvidia.com/gpu: 2}
          restartPolicy: Never
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  labels: {kueue.x-k8s.io/queue-name: main}
  name: new
  namespace: team
spec:
  runtimeRef: {name: torch}
  trainer:
    numNodes: 3
    resourcesPerNode:
      limits: {nvidia.com/gpu: 4}
---
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  labels: {kueue.x-k8s.io/queue-name: main}
  name: new
  namespace: team
spec:
  leaderWorkerTemplate:
    leaderTemplate:
      spec:
        containers:
        - image: registry.example/train:1
          name: main
          resources:
            limits: {nvidia.com/gpu: 2}
        restartPolicy: Never
    size: 3
    workerTemplate:
      spec:
        containers:
        - image: registry.example/train:1
          name: main
          resources:
            limits: {nvidia.com/gpu: 1}
        restartPolicy: Never
  replicas: 2
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels: {kueue.x-k8s.io/queue-name: main}
  name: new
  namespace: team
spec:
  replicas: 3
  template:
    spec:
      containers:
      - image: registry.example/train:1
        name: main
        resources:
          limits: {nvidia.com/gpu: 2}
      restartPolicy: Never
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels: {kueue.x-k8s.io/queue-name: main}
  name: new
  namespace: team
spec:
  replicas: 3
  template:
    spec:
      containers:
      - image: registry.example/train:1
        name: main
        resources:
          limits: {nvidia.com/gpu: 2}
      restartPolicy: Never
---
apiVersion: v1
kind: Pod
metadata:
  labels: {kueue.x-k8s.io/queue-name: main}
  name: new
  namespace: team
spec:
  containers:
  - image: registry.example/train:1
    name: main
    resources:
      limits: {nvidia.com/gpu: 4}
  restartPolicy: Never
