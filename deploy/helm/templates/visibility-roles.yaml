{{- if .Values.apiService.enabled }}
# Whoever may see a queue's pending workloads through Kueue's roles may also see its running ones.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "runlens.clusterName" . }}-running-workloads-cq-viewer
  labels:
    {{- include "runlens.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.kueue.x-k8s.io/batch-admin: "true"
rules:
  - apiGroups: [visibility.kueue.x-k8s.io]
    resources: [clusterqueues/runningworkloads]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "runlens.clusterName" . }}-running-workloads-lq-viewer
  labels:
    {{- include "runlens.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.kueue.x-k8s.io/batch-admin: "true"
    rbac.kueue.x-k8s.io/batch-user: "true"
rules:
  - apiGroups: [visibility.kueue.x-k8s.io]
    resources: [localqueues/runningworkloads]
    verbs: [get, list, watch]
{{- end }}
