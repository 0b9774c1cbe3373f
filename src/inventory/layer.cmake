add_layer(inventory USES base kinds model LIBRARIES absl::btree absl::flat_hash_map absl::flat_hash_set)
