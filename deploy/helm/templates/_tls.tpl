{{- define "runlens.tlsSecret" -}}
{{ .Values.tls.secretName | default (printf "%s-tls" (include "runlens.name" .)) }}
{{- end }}

{{/* localhost is for `kubectl port-forward`. */}}
{{- define "runlens.dnsNames" -}}
{{ concat (list (include "runlens.host" .) "localhost") .Values.tls.extraNames | toJson }}
{{- end }}

{{/* The data of the Secret that Helm makes. An upgrade keeps it unless the names have changed. It is worked out once,
     so that the APIService gets the same authority. */}}
{{- define "runlens.ownCertificate" -}}
{{- if not (hasKey .Release "runlensCertificate") }}
  {{- $names := include "runlens.dnsNames" . }}
  {{- $old := lookup "v1" "Secret" .Release.Namespace (include "runlens.tlsSecret" .) }}
  {{- $data := get $old "data" }}
  {{- if ne (dig "metadata" "annotations" "runlens/names" "" $old) $names }}
    {{- /* OpenSSL takes a certificate that has its issuer's name for one that signs itself. */}}
    {{- $ca := genCA "runlens authority" 3650 }}
    {{- $pair := genSignedCert (include "runlens.name" .) (list "127.0.0.1") (fromJsonArray $names) 3650 $ca }}
    {{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) }}
  {{- end }}
  {{- $_ := set .Release "runlensCertificate" $data }}
{{- end }}
{{- toYaml .Release.runlensCertificate }}
{{- end }}
