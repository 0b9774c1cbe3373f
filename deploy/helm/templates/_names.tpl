{{- define "runlens.name" -}}
{{- ternary .Release.Name (printf "%s-runlens" .Release.Name) (contains "runlens" .Release.Name) | trunc 63 | trimSuffix "-" -}}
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
