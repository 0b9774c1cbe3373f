{{- if and (eq .Values.history.store "volume") (not .Values.history.volume.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "runlens.metadata" . | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep # History cannot be read again from the cluster.
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.history.volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ .Values.history.volume.size }}}
{{- end }}
