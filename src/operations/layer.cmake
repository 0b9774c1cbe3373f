add_layer(operations USES auth diagnose sources/common LIBRARIES absl::flat_hash_set)
