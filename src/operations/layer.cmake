add_layer(operations USES auth diagnose history logs rollout sources/common sources/kubernetes sources/nomad LIBRARIES absl::flat_hash_map absl::flat_hash_set ${RE2})
