{{- $name := include "runlens.clusterName" . }}
{{- $account := include "runlens.account" . | quote }}
{{- $checksCallers := eq .Values.auth.method "kubernetes" }}
{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $account }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "runlens.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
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
  - {apiGroups: [""], resources: [configmaps], resourceNames: [kueue-manager-config], verbs: [list, watch]}
  - apiGroups: [visibility.kueue.x-k8s.io]
    resources: [clusterqueues/pendingworkloads, localqueues/pendingworkloads]
    verbs: [get]
  # With any log store: a crash's last lines reach the kubelet first.
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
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
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $name }}}
subjects:
  - {kind: ServiceAccount, namespace: {{ .Release.Namespace | quote }}, name: {{ $account }}}
{{- end }}
{{- if and .Values.kubernetes.enabled (eq .Values.gpuMetrics.store "exporters") .Values.gpuMetrics.exporters.namespace }}
---
# pods/proxy reaches every port of every pod that it covers, so it is granted for one namespace alone.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-gpu-exporters
  namespace: {{ .Values.gpuMetrics.exporters.namespace | quote }}
  labels:
    {{- include "runlens.labels" . | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [pods/proxy], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}-gpu-exporters
  namespace: {{ .Values.gpuMetrics.exporters.namespace | quote }}
  labels:
    {{- include "runlens.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "{{ $name }}-gpu-exporters"}
subjects:
  - {kind: ServiceAccount, namespace: {{ .Release.Namespace | quote }}, name: {{ $account }}}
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
  - {kind: ServiceAccount, namespace: {{ .Release.Namespace | quote }}, name: {{ $account }}}
{{- end }}
