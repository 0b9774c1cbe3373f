{{- if .Values.serviceMonitor.enabled }}
{{- $monitor := .Values.serviceMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "runlens.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "runlens.labels" . | fromYaml) $monitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "runlens.selector" . | nindent 6 }}
  endpoints:
    - port: {{ include "runlens.scheme" . }}
      scheme: {{ include "runlens.scheme" . }}
      interval: {{ $monitor.interval }}
      honorLabels: true # The series have labels named namespace and endpoint.
      {{- if $monitor.tokenSecret.name }}
      authorization: {credentials: {{ toJson $monitor.tokenSecret }}}
      {{- else }}
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      {{- end }}
      {{- if .Values.tls.enabled }}
      tlsConfig:
        serverName: {{ include "runlens.host" . }}
        ca:
          secret: {{ ternary (dict "name" (include "runlens.tlsSecret" .) "key" "ca.crt") $monitor.caSecret (empty $monitor.caSecret.name) | toJson }}
      {{- end }}
{{- end }}
