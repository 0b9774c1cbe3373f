add_layer(background USES base cluster diagnose history inventory metrics model operations queues)
