apiVersion: batch/v1
kind: Job
metadata:
  labels:
    kueue.x-k8s.io/priority-class: p30
    kueue.x-k8s.io/queue-name: q1-c
  name: new
  namespace: s73
spec:
  completions: 1
  parallelism: 1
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
      nodeSelector:
        pool: h100
      restartPolicy: Never
      tolerations:
      - key: spot
        operator: Exists
