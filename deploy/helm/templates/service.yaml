apiVersion: v1
kind: Service
metadata:
  {{- include "runlens.metadata" . | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "runlens.selector" . | nindent 4 }}
  ports:
    {{- $scheme := include "runlens.scheme" . }}
    - {name: {{ $scheme }}, appProtocol: {{ $scheme }}, port: {{ .Values.service.port }}, targetPort: {{ $scheme }}}
