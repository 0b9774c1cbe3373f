# docs/deploy.md has examples. Each `...Secret` is {name, key} of a Secret in the release's namespace.

fullnameOverride: "" # The name of the release's objects.

image:
  # `make image` builds it. Push it where your nodes can pull it.
  repository: localhost/runlens
  tag: "" # The chart's appVersion if empty.
  digest: "" # sha256:..., in place of the tag.
  pullPolicy: IfNotPresent
  pullSecrets: [] # [{name: ...}]

# More than one needs history.store postgres or none.
replicas: 1

auth:
  # kubernetes: each caller's own token and RBAC. token: whoever has a token of tokenSecret sees everything.
  method: kubernetes
  tokenSecret: {name: "", key: tokens}

tls:
  # Turn it off only behind a mesh that encrypts.
  enabled: true
  # The certificate is, in this order: a kubernetes.io/tls Secret of yours, cert-manager's, or one that Helm makes.
  secretName: ""
  issuerRef: {} # {kind: ClusterIssuer, name: ...}
  extraNames: [] # DNS names beside the Service's, for the last two.

# 0.0.0.0, or [::] on an IPv6 cluster.
listenAddress: 0.0.0.0
port: 8443

service:
  type: ClusterIP
  port: 443
  annotations: {}

serviceAccount:
  create: true # false: it exists already. The chart still grants it its rights.
  name: "" # That of the other objects if empty.
  annotations: {} # Such as GKE's workload identity, for Cloud Logging.

kubernetes:
  # false: read only Nomad.
  enabled: true

nomad:
  address: ""
  tokenSecret: {name: "", key: token}
  caSecret: {name: "", key: ca.crt}

openrl:
  urlSecret: {name: "", key: url} # redis://...

history:
  store: volume # volume, postgres or none.
  retention: 90d
  volume:
    size: 10Gi
    storageClass: "" # The cluster's default if empty.
    existingClaim: ""
  postgres:
    urlSecret: {name: "", key: url} # postgres://...

notifications:
  # Each is {type: slack or webhook, urlSecret: {name, key}}, with a namespace if it is for that one alone.
  sinks: []
  events: [] # failed and stuck if empty. The others are started, preempted and ended.
  externalUrl: "" # The dashboard's address, for links.

logs:
  store: kubernetes # kubernetes, loki or cloud-logging.
  loki:
    url: ""
    tenant: ""
    labels: ""
    selector: ""
    user: ""
    passwordSecret: {name: "", key: password}
    tokenSecret: {name: "", key: token}
    caSecret: {name: "", key: ca.crt}
  cloudLogging:
    resource: ""
    cluster: ""

gpuMetrics:
  store: exporters # exporters, prometheus or none.
  exporters:
    # Where they run, such as gpu-operator. runlens gets pods/proxy there, and without it cannot read them.
    namespace: ""
  prometheus:
    url: ""
    tenant: ""
    selector: ""
    user: ""
    passwordSecret: {name: "", key: password}
    tokenSecret: {name: "", key: token}
    caSecret: {name: "", key: ca.crt}

kueueMetrics:
  url: "" # https://kueue-controller-manager-metrics-service.kueue-system.svc:8443/metrics
  caSecret: {name: "", key: ca.crt}
  insecureSkipTLSVerify: false # Kueue signs its own certificate by default.
  dogstatsd: "" # udp://$(HOST_IP):8125 is the agent on the pod's node.

# Serves runningworkloads through the API server. While any APIService is down, namespaces do not finish deleting,
# so run two replicas.
apiService:
  enabled: false
  caBundle: "" # PEM. Needed only with tls.secretName.

serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  # Without it, Prometheus sends its own service account's token, which needs `get` on /metrics.
  tokenSecret: {name: "", key: token}
  # Without it, ca.crt of the certificate's Secret.
  caSecret: {name: "", key: ca.crt}

prometheusRule:
  enabled: false
  labels: {}

# Any other setting of `runlens serve`, such as {max-caller-rate: 50}. They become arguments, so put no secret here.
settings: {}

resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 2Gi}

# Set the three ids to null where the platform assigns them.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
