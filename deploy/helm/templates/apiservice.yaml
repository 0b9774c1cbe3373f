{{- if .Values.apiService.enabled }}
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1alpha1.visibility.kueue.x-k8s.io
  labels:
    {{- include "runlens.labels" . | nindent 4 }}
  {{- if and .Values.tls.issuerRef (not .Values.apiService.caBundle) }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "runlens.name" . }}
  {{- end }}
spec:
  group: visibility.kueue.x-k8s.io
  version: v1alpha1
  groupPriorityMinimum: 100
  versionPriority: 10 # Below Kueue's 100, so that its own version stays the preferred one.
  {{- if .Values.apiService.caBundle }}
  caBundle: {{ b64enc .Values.apiService.caBundle }}
  {{- else if not .Values.tls.issuerRef }}
  caBundle: {{ get (include "runlens.ownCertificate" . | fromYaml) "ca.crt" }}
  {{- end }}
  service:
    namespace: {{ .Release.Namespace | quote }}
    name: {{ include "runlens.name" . }}
    port: {{ .Values.service.port }}
{{- end }}
