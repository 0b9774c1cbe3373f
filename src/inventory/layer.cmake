add_layer(inventory USES base model LIBRARIES absl::btree absl::flat_hash_map absl::flat_hash_set)
