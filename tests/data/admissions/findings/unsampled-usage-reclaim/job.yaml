apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    kueue.x-k8s.io/job-min-parallelism: '2'
  labels:
    kueue.x-k8s.io/priority-class: p20
    kueue.x-k8s.io/queue-name: q1
  name: new
  namespace: s20
spec:
  completions: 4
  parallelism: 4
  template:
    spec:
      containers:
      - image: none
        name: main
        resources:
          limits:
            nvidia.com/gpu: 2
          requests:
            cpu: '1'
            nvidia.com/gpu: 2
      restartPolicy: Never
      tolerations:
      - key: spot
        operator: Exists
