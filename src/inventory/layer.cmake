add_layer(inventory USES model LIBRARIES absl::btree absl::flat_hash_map absl::flat_hash_set)
