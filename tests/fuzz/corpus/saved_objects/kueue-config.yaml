apiVersion: v1
kind: ConfigMap
metadata: {name: kueue-manager-config, namespace: kueue-system}
data:
  controller_manager_config.yaml: |
    apiVersion: config.kueue.x-k8s.io/v1beta1
    integrations: {frameworks: [batch/job]}
    managedJobsNamespaceSelector: {matchExpressions: [{key: a, operator: In, values: [b]}]}
    fairSharing: {enable: true, preemptionStrategies: [LessThanInitialShare]}
    admissionFairSharing: {usageHalfLifeTime: 1h, resourceWeights: {cpu: 0.5}}
    featureGates: {PartialAdmission: false}
    resources: {transformations: [{input: a/b, strategy: Replace, outputs: {cpu: 500m}}]}
