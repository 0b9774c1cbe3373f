# Writes who created a run into its annotation runlens/submitter, and keeps it from being changed.
# On Kubernetes 1.34 and 1.35, change v1 to v1beta1 in both objects. See docs/submitters.md.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: runlens-submitter
spec:
  matchConstraints:
    resourceRules:
      - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [""], resources: [pods]}
      - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [batch], resources: [jobs, cronjobs]}
      - {operations: [CREATE, UPDATE], apiVersions: ["*"], apiGroups: [apps], resources: [deployments, statefulsets]}
      - operations: [CREATE, UPDATE]
        apiVersions: ["*"]
        apiGroups:
          - argoproj.io
          - batch.volcano.sh
          - jobset.x-k8s.io
          - kubeflow.org
          - leaderworkerset.x-k8s.io
          - ray.io
          - sparkoperator.k8s.io
          - trainer.kubeflow.org
          - workload.codeflare.dev
        resources: ["*"]
  matchConditions:
    # What these create keeps the name that they copied into it. On a MultiKueue worker, add the manager's account.
    - name: not-a-controller
      expression: >-
        request.userInfo.username != "system:kube-controller-manager" &&
        !request.userInfo.username.startsWith("system:serviceaccount:kube-system:")
  variables:
    - name: submitter
      expression: >-
        oldObject == null ? request.userInfo.username :
        oldObject.metadata.?annotations[?"runlens/submitter"].orValue("")
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          variables.submitter == object.metadata.?annotations[?"runlens/submitter"].orValue("") ? Object{} :
          Object{metadata: Object.metadata{annotations: {"runlens/submitter": variables.submitter}}}
    # Each Job of a CronJob is a run of its own.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          request.kind.kind != "CronJob" ? [] :
          (has(object.spec.jobTemplate.metadata) && has(object.spec.jobTemplate.metadata.annotations) ? [] :
            [JSONPatch{op: "add", path: "/spec/jobTemplate/metadata/annotations", value: {}}]) +
          [JSONPatch{op: "add", path: "/spec/jobTemplate/metadata/annotations/runlens~1submitter",
            value: variables.submitter}]
  # A fault in this policy must not stop anybody's work.
  failurePolicy: Ignore
  reinvocationPolicy: IfNeeded
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: runlens-submitter
spec:
  policyName: runlens-submitter
