add_layer(operations
  USES activity admission auth base clients/kubernetes cluster diagnose fit forecast history inventory logs model nodes queues rights rollout
       sources/manifests
  LIBRARIES absl::flat_hash_map absl::flat_hash_set ${RE2})
