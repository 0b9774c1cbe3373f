{{- $name := include "runlens.name" . }}
{{- $checksCallers := eq .Values.auth.method "kubernetes" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "runlens.metadata" . | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- if or .Values.kubernetes.enabled $checksCallers .Values.kueueMetrics.url }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "runlens.labels" . | nindent 4 }}
rules:
  {{- if .Values.kubernetes.enabled }}
  {{- range $group, $resources := .Files.Get "files/watched.yaml" | fromYaml }}
  - {apiGroups: [{{ quote $group }}], resources: {{ toJson $resources }}, verbs: [list, watch]}
  {{- end }}
  - apiGroups: [visibility.kueue.x-k8s.io]
    resources: [clusterqueues/pendingworkloads, localqueues/pendingworkloads]
    verbs: [get]
  {{- if eq .Values.logs.store "kubernetes" }}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  {{- end }}
  {{- end }}
  {{- if $checksCallers }}
  # Questions, which the API server answers and does not store.
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  {{- end }}
  {{- if .Values.kueueMetrics.url }}
  - {nonResourceURLs: [/metrics], verbs: [get]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "runlens.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, namespace: {{ .Release.Namespace | quote }}, name: {{ $name }}}
{{- end }}
{{- if .Values.apiService.enabled }}
---
# The one ConfigMap that says how to know the aggregator.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}-auth-reader
  namespace: kube-system
  labels:
    {{- include "runlens.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects:
  - {kind: ServiceAccount, namespace: {{ .Release.Namespace | quote }}, name: {{ $name }}}
{{- end }}
