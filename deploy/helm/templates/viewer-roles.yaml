{{- if eq .Values.auth.method "kubernetes" }}
# For callers, and bound to nobody. A RoleBinding shows one namespace's runs, and a ClusterRoleBinding everything.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "runlens.clusterName" . }}-viewer
  labels:
    {{- include "runlens.labels" . | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [pods, nodes], verbs: [list]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [kueue.x-k8s.io], resources: [clusterqueues], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "runlens.clusterName" . }}-metrics-reader
  labels:
    {{- include "runlens.labels" . | nindent 4 }}
rules:
  - {nonResourceURLs: [/metrics], verbs: [get]}
{{- end }}
