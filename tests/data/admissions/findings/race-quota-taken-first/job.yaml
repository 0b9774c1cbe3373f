apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  labels:
    kueue.x-k8s.io/priority-class: p30
    kueue.x-k8s.io/queue-name: q0
  name: new
  namespace: s242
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
                  nvidia.com/gpu: 3
                requests:
                  cpu: 500m
                  nvidia.com/gpu: 3
            restartPolicy: Never
            tolerations:
            - key: spot
              operator: Exists
  - name: role1
    replicas: 1
    template:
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
                  cpu: '1'
                  nvidia.com/gpu: 1
            restartPolicy: Never
            tolerations:
            - key: spot
              operator: Exists
