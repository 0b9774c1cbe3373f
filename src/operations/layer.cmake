add_layer(operations USES auth diagnose logs sources/common sources/nomad LIBRARIES absl::flat_hash_set)
