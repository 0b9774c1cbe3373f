# Two Jobs for the demo's cluster.
apiVersion: batch/v1
kind: Job
metadata:
  name: tokenize
  namespace: vision-lab
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: registry.example/tokenize:1
          resources:
            requests: {cpu: 50m, memory: 64Mi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: train-8
  namespace: llm-research
  labels:
    kueue.x-k8s.io/queue-name: training
spec:
  parallelism: 4
  completions: 4
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: registry.example/train:1
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {nvidia.com/gpu: 2}
