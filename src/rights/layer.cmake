add_layer(rights USES auth base cluster diagnose inventory model LIBRARIES ${RE2})
