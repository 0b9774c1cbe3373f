add_layer(cluster
  USES base clients/kubernetes clients/nomad diagnose inventory logs model nodes queues rollout sources/common
       sources/kubernetes sources/nomad)
