{{- if .Values.prometheusRule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "runlens.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "runlens.labels" . | fromYaml) .Values.prometheusRule.labels | toYaml | nindent 4 }}
spec:
  {{- .Files.Get "files/rules.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
