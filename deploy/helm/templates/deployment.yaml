{{- include "runlens.check" . }}
{{- $files := include "runlens.secretFiles" . | fromYaml }}
{{- $hasVolume := eq .Values.history.store "volume" }}
{{- $scheme := include "runlens.scheme" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "runlens.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if $hasVolume }}
  strategy: {type: Recreate} # The volume takes one pod.
  {{- else }}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  {{- end }}
  selector:
    matchLabels:
      {{- include "runlens.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "runlens.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "runlens.account" . | quote }}
      automountServiceAccountToken: {{ or .Values.kubernetes.enabled (eq .Values.auth.method "kubernetes") (not (empty .Values.kueueMetrics.url)) }}
      # A Service named runlens-history, say, would set variables that start as runlens's own do.
      enableServiceLinks: false
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key, $value := dict "imagePullSecrets" .Values.image.pullSecrets "nodeSelector" .Values.nodeSelector "tolerations" .Values.tolerations "affinity" .Values.affinity "priorityClassName" .Values.priorityClassName }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      {{- if gt (int .Values.replicas) 1 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "runlens.selector" . | nindent 14 }}
      {{- end }}
      containers:
        - name: runlens
          image: {{ include "runlens.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- include "runlens.arguments" . | nindent 12 }}
          env:
            - name: HOST_IP
              valueFrom: {fieldRef: {fieldPath: status.hostIP}}
            {{- range $name, $value := include "runlens.plainVariables" . | fromYaml }}
            {{- if $value }}
            - {name: {{ $name }}, value: {{ quote $value }}}
            {{- end }}
            {{- end }}
            {{- range $name, $secret := include "runlens.secretVariables" . | fromYaml }}
            {{- if $secret.name }}
            - name: {{ $name }}
              valueFrom: {secretKeyRef: {{ toJson $secret }}}
            {{- end }}
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: {{ $scheme }}, containerPort: {{ .Values.port }}}
          livenessProbe:
            httpGet: {path: /healthz, port: {{ $scheme }}, scheme: {{ upper $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: {{ $scheme }}, scheme: {{ upper $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if $files }}
            - {name: secrets, mountPath: /etc/runlens, readOnly: true}
            {{- end }}
            {{- if $hasVolume }}
            - {name: history, mountPath: /var/lib/runlens}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}} # SQLite sorts there.
        {{- if $files }}
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              {{- range $path, $secret := $files }}
              - secret:
                  name: {{ $secret.name | quote }}
                  items: [{key: {{ $secret.key | quote }}, path: {{ $path }}}]
              {{- end }}
        {{- end }}
        {{- if $hasVolume }}
        - name: history
          persistentVolumeClaim:
            claimName: {{ .Values.history.volume.existingClaim | default (include "runlens.name" .) | quote }}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
