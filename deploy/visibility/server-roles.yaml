# What the server's own account needs to list workloads, and to check who asks.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: runlens-visibility
  labels:
    app.kubernetes.io/name: runlens
rules:
  - apiGroups: [kueue.x-k8s.io]
    resources: [clusterqueues, localqueues, workloads]
    verbs: [list, watch]
  - apiGroups: [visibility.kueue.x-k8s.io]
    resources: [clusterqueues/pendingworkloads, localqueues/pendingworkloads]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: runlens-visibility
  labels:
    app.kubernetes.io/name: runlens
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "runlens-visibility"}
subjects:
  - {kind: ServiceAccount, namespace: runlens, name: runlens}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: runlens-visibility-auth-delegator
  labels:
    app.kubernetes.io/name: runlens
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:auth-delegator"}
subjects:
  - {kind: ServiceAccount, namespace: runlens, name: runlens}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: runlens-visibility-auth-reader
  namespace: kube-system
  labels:
    app.kubernetes.io/name: runlens
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "extension-apiserver-authentication-reader"}
subjects:
  - {kind: ServiceAccount, namespace: runlens, name: runlens}
