add_layer(cluster
  USES activity admission base clients/kubernetes clients/nomad diagnose inventory kinds logs model nodes queues
       rollout sources/common sources/kubernetes sources/nomad telemetry)
