add_layer(operations
  USES auth base cluster diagnose history inventory logs model nodes queues rights rollout
  LIBRARIES absl::flat_hash_map absl::flat_hash_set ${RE2})
