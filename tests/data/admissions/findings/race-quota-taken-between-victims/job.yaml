apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    kueue.x-k8s.io/job-min-parallelism: '2'
  labels:
    kueue.x-k8s.io/priority-class: p30
    kueue.x-k8s.io/queue-name: q0-b
  name: new
  namespace: s7
spec:
  completions: 5
  parallelism: 5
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
