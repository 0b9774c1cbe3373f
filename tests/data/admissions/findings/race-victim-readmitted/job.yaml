apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  labels:
    kueue.x-k8s.io/priority-class: p10
    kueue.x-k8s.io/queue-name: q2
  name: new
  namespace: s126
spec:
  replicatedJobs:
  - name: role0
    replicas: 1
    template:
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
                  nvidia.com/gpu: 2
                requests:
                  cpu: '3'
                  nvidia.com/gpu: 2
            restartPolicy: Never
            tolerations:
            - key: spot
              operator: Exists
  - name: role1
    replicas: 1
    template:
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
                  nvidia.com/gpu: 2
                requests:
                  cpu: '3'
                  nvidia.com/gpu: 2
            restartPolicy: Never
  - name: role2
    replicas: 1
    template:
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
                  nvidia.com/gpu: 2
                requests:
                  cpu: 500m
                  nvidia.com/gpu: 2
            restartPolicy: Never
            tolerations:
            - key: spot
              operator: Exists
