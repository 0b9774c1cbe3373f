{{- if or (not .Values.tls.enabled) .Values.tls.secretName }}
{{- else if .Values.tls.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "runlens.metadata" . | nindent 2 }}
spec:
  secretName: {{ include "runlens.tlsSecret" . }}
  dnsNames: {{ include "runlens.dnsNames" . }}
  issuerRef: {{ toJson .Values.tls.issuerRef }}
{{- else }}
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: {{ include "runlens.tlsSecret" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "runlens.labels" . | nindent 4 }}
  annotations:
    runlens/names: {{ include "runlens.dnsNames" . | quote }}
data:
  {{- include "runlens.ownCertificate" . | nindent 2 }}
{{- end }}
