add_layer(notify USES auth background base cluster diagnose history inventory metrics model net rights
  LIBRARIES CURL::libcurl)
