add_layer(operations USES auth diagnose logs sources/common LIBRARIES absl::flat_hash_set)
