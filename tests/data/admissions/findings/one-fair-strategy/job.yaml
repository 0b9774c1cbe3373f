apiVersion: batch/v1
kind: Job
metadata:
  labels:
    kueue.x-k8s.io/priority-class: p10
    kueue.x-k8s.io/queue-name: q2
  name: new
  namespace: s165
spec:
  completions: 2
  parallelism: 2
  template:
    spec:
      containers:
      - image: none
        name: main
        resources:
          limits:
            nvidia.com/gpu: 1
          requests:
            cpu: 500m
            nvidia.com/gpu: 1
      restartPolicy: Never
      tolerations:
      - key: spot
        operator: Exists
