apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    kueue.x-k8s.io/job-min-parallelism: '3'
  labels:
    kueue.x-k8s.io/priority-class: p30
    kueue.x-k8s.io/queue-name: q1-b
  name: new
  namespace: s130
spec:
  completions: 6
  parallelism: 6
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
        pool: spot
      restartPolicy: Never
      tolerations:
      - key: spot
        operator: Exists
