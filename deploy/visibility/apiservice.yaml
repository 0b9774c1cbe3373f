# Sends visibility.kueue.x-k8s.io/v1alpha1 to pods that run
#   runlens serve --auth kubernetes --listen :8443 --tls-cert ... --tls-key ...
# Apply it only once they run, and delete it before them: while any APIService is unavailable,
# namespaces do not finish deleting.
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1alpha1.visibility.kueue.x-k8s.io
  labels:
    app.kubernetes.io/name: runlens
spec:
  group: visibility.kueue.x-k8s.io
  version: v1alpha1
  groupPriorityMinimum: 100
  versionPriority: 10 # Below Kueue's 100, so that its own version stays the preferred one.
  insecureSkipTLSVerify: true # As in Kueue's own. docs/queues.md shows how to set a caBundle instead.
  service:
    namespace: runlens
    name: runlens-visibility
    port: 443
---
apiVersion: v1
kind: Service
metadata:
  name: runlens-visibility
  namespace: runlens
  labels:
    app.kubernetes.io/name: runlens
spec:
  selector:
    app.kubernetes.io/name: runlens
  ports:
    - name: https
      port: 443
      targetPort: 8443
