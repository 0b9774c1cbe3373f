{{/* Combinations of values that could not work, or would leak. */}}
{{- define "runlens.check" -}}
{{- $v := .Values }}
{{- $many := gt (int $v.replicas) 1 }}
{{- range $rule := list
  (list (and (eq $v.auth.method "token") (not $v.auth.tokenSecret.name)) "auth.method token needs auth.tokenSecret.name")
  (list (and (not $v.kubernetes.enabled) (not $v.nomad.address)) "without kubernetes.enabled, set nomad.address")
  (list (and $many (eq $v.history.store "volume")) "replicas cannot share a volume: set history.store to postgres or none")
  (list (and $many $v.notifications.sinks (eq $v.history.store "none")) "each replica would send every notification: set history.store to postgres")
  (list (hasKey $v.settings "notify") "settings.notify would show a URL in the pod's arguments: use notifications.sinks")
  (list (and $many $v.kueueMetrics.dogstatsd) "each replica would send everything to kueueMetrics.dogstatsd: run one")
  (list (and (eq $v.history.store "postgres") (not $v.history.postgres.urlSecret.name)) "history.store postgres needs history.postgres.urlSecret.name")
  (list (and (eq $v.logs.store "loki") (not $v.logs.loki.url)) "logs.store loki needs logs.loki.url")
  (list (and (eq $v.gpuMetrics.store "prometheus") (not $v.gpuMetrics.prometheus.url)) "gpuMetrics.store prometheus needs gpuMetrics.prometheus.url")
  (list (and $v.apiService.enabled (not (and $v.tls.enabled $v.kubernetes.enabled (eq $v.auth.method "kubernetes")))) "apiService needs tls.enabled, kubernetes.enabled and auth.method kubernetes")
  (list (and $v.apiService.enabled $v.tls.secretName (not $v.apiService.caBundle)) "with tls.secretName, apiService needs apiService.caBundle")
  (list (and $v.serviceMonitor.enabled (eq $v.auth.method "token") (not $v.serviceMonitor.tokenSecret.name)) "with auth.method token, serviceMonitor needs serviceMonitor.tokenSecret.name")
}}
  {{- if first $rule }}{{ fail (last $rule) }}{{ end }}
{{- end }}
{{- end }}

{{/* The files that come from Secrets, by their names under /etc/runlens. */}}
{{- define "runlens.secretFiles" -}}
{{- $v := .Values }}
{{- $files := dict "nomad-ca" $v.nomad.caSecret "kueue-ca" $v.kueueMetrics.caSecret }}
{{- if eq $v.auth.method "token" }}{{ $_ := set $files "tokens" $v.auth.tokenSecret }}{{ end }}
{{- if eq $v.logs.store "loki" }}
  {{- $files = merge $files (dict "loki-password" $v.logs.loki.passwordSecret "loki-token" $v.logs.loki.tokenSecret "loki-ca" $v.logs.loki.caSecret) }}
{{- end }}
{{- if eq $v.gpuMetrics.store "prometheus" }}
  {{- $p := $v.gpuMetrics.prometheus }}
  {{- $files = merge $files (dict "prometheus-password" $p.passwordSecret "prometheus-token" $p.tokenSecret "prometheus-ca" $p.caSecret) }}
{{- end }}
{{- range $i, $sink := $v.notifications.sinks }}
  {{- $_ := set $files (print "notify-" $i) (merge (dict) $sink.urlSecret (dict "key" "url")) }}
{{- end }}
{{- if $v.tls.enabled }}
  {{- range list "tls.crt" "tls.key" }}{{ $_ := set $files . (dict "name" (include "runlens.tlsSecret" $) "key" .) }}{{ end }}
{{- end }}
{{- range $path, $secret := $files }}{{ if not $secret.name }}{{ $_ := unset $files $path }}{{ end }}{{ end }}
{{- toYaml $files }}
{{- end }}

{{/* The variables with plain values. An empty one is left out. */}}
{{- define "runlens.plainVariables" -}}
{{- $history := .Values.history }}
{{- toYaml (dict
  "NOMAD_CACERT" (ternary "" "/etc/runlens/nomad-ca" (empty .Values.nomad.caSecret.name))
  "RUNLENS_HISTORY" (get (dict "volume" "/var/lib/runlens/history.db" "none" "off") $history.store)
  "RUNLENS_HISTORY_RETENTION" (ternary "" $history.retention (eq $history.store "none"))
) }}
{{- end }}

{{/* The variables that come from Secrets. */}}
{{- define "runlens.secretVariables" -}}
{{- $variables := dict "NOMAD_TOKEN" .Values.nomad.tokenSecret "RUNLENS_OPENRL" .Values.openrl.urlSecret }}
{{- if eq .Values.history.store "postgres" }}{{ $_ := set $variables "RUNLENS_HISTORY" .Values.history.postgres.urlSecret }}{{ end }}
{{- toYaml $variables }}
{{- end }}

{{/* The arguments of `runlens serve`. An empty or false setting is left out. */}}
{{- define "runlens.arguments" -}}
{{- $v := .Values }}
{{- $files := include "runlens.secretFiles" . | fromYaml }}
{{- $s := dict
  "listen" (printf "%s:%d" $v.listenAddress (int $v.port))
  "auth" (ternary "token:/etc/runlens/tokens" "kubernetes" (eq $v.auth.method "token"))
  "no-kubernetes" (not $v.kubernetes.enabled)
  "nomad" $v.nomad.address
  "kueue-metrics" $v.kueueMetrics.url
  "kueue-insecure-skip-tls-verify" $v.kueueMetrics.insecureSkipTLSVerify
  "dogstatsd" $v.kueueMetrics.dogstatsd
}}
{{- if hasPrefix "https:" (trimPrefix "dns+" $v.kueueMetrics.url) }}
  {{- $_ := set $s "kueue-token-file" "/var/run/secrets/kubernetes.io/serviceaccount/token" }}
{{- end }}
{{- range $flag, $file := dict "tls-cert" "tls.crt" "tls-key" "tls.key" "kueue-ca-file" "kueue-ca" "loki-ca-file" "loki-ca" "loki-password-file" "loki-password" "loki-token-file" "loki-token" "prometheus-ca-file" "prometheus-ca" "prometheus-password-file" "prometheus-password" "prometheus-token-file" "prometheus-token" }}
  {{- if hasKey $files $file }}{{ $_ := set $s $flag (print "/etc/runlens/" $file) }}{{ end }}
{{- end }}
{{- if eq $v.logs.store "loki" }}
  {{- $_ := set $s "log-store" (print "loki:" $v.logs.loki.url) }}
  {{- range list "tenant" "labels" "selector" "user" }}{{ $_ := set $s (print "loki-" .) (get $v.logs.loki .) }}{{ end }}
{{- else if eq $v.logs.store "cloud-logging" }}
  {{- $_ := set $s "log-store" (print "cloud-logging:" $v.logs.cloudLogging.resource | trimSuffix ":") }}
  {{- $_ := set $s "cloud-logging-cluster" $v.logs.cloudLogging.cluster }}
{{- end }}
{{- if eq $v.gpuMetrics.store "prometheus" }}
  {{- $_ := set $s "gpu-metrics" (print "prometheus:" $v.gpuMetrics.prometheus.url) }}
  {{- range list "tenant" "selector" "user" }}{{ $_ := set $s (print "prometheus-" .) (get $v.gpuMetrics.prometheus .) }}{{ end }}
{{- else if eq $v.gpuMetrics.store "none" }}
  {{- $_ := set $s "gpu-metrics" "off" }}
{{- else if $v.gpuMetrics.exporters.namespace }}
  {{- $_ := set $s "gpu-metrics" (print "exporters:" $v.gpuMetrics.exporters.namespace) }}
{{- end }}
{{- $sinks := list }}
{{- range $i, $sink := $v.notifications.sinks }}
  {{- $route := ternary "" (print $sink.namespace "=") (empty $sink.namespace) }}
  {{- $sinks = append $sinks (print $route $sink.type ":file:/etc/runlens/notify-" $i) }}
{{- end }}
{{- if $sinks }}
  {{- $s = merge $s (dict "notify" $sinks "notify-on" $v.notifications.events "external-url" $v.notifications.externalUrl) }}
{{- end }}
{{- range $key, $value := $v.settings }}{{ $_ := set $s $key $value }}{{ end -}}
- serve
{{- range $key, $values := $s }}
  {{- range $value := ternary $values (list $values) (kindIs "slice" $values) }}
    {{- /* Through JSON, because Go would print a million as 1e+06. */}}
    {{- $text := ternary $value (toJson $value) (kindIs "string" $value) }}
    {{- if regexMatch "://[^/]*@|[?& ]password=" $text }}{{ fail (printf "--%s would show a password in the pod's arguments: use a Secret" $key) }}{{ end }}
    {{- if or (kindIs "invalid" $value) (eq $text "") }}
    {{- else if and (kindIs "bool" $value) (not $value) }}
      {{- /* YAML reads a bare `off` as false. */}}
      {{- if has $key (list "access-log" "gpu-metrics") }}
- --{{ $key }}=off
      {{- end }}
    {{- else }}
- {{ ternary (print "--" $key) (print "--" $key "=" $text) (kindIs "bool" $value) | quote }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
