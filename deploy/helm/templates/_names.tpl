{{- define "runlens.name" -}}
{{- $usual := ternary .Release.Name (printf "%s-runlens" .Release.Name) (contains "runlens" .Release.Name) -}}
{{- .Values.fullnameOverride | default $usual | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- /* For what lies outside the release's namespace, where a release of the same name in another would clash. */}}
{{- define "runlens.clusterName" -}}
{{- $name := include "runlens.name" . -}}
{{- ternary $name (printf "%s:%s" .Release.Namespace $name) (eq $name .Release.Namespace) -}}
{{- end }}

{{- define "runlens.account" -}}
{{- .Values.serviceAccount.name | default (include "runlens.name" .) -}}
{{- end }}

{{- define "runlens.image" -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion | toJson | trimAll "\"" -}}
{{- .Values.image.repository }}{{ with .Values.image.digest }}@{{ . }}{{ else }}:{{ $tag }}{{ end -}}
{{- end }}

{{- define "runlens.host" -}}
{{ include "runlens.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "runlens.scheme" -}}
{{ ternary "https" "http" .Values.tls.enabled }}
{{- end }}

{{- define "runlens.selector" -}}
app.kubernetes.io/name: runlens
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "runlens.labels" -}}
{{ include "runlens.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "runlens.metadata" -}}
name: {{ include "runlens.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "runlens.labels" . | nindent 2 }}
{{- end }}
