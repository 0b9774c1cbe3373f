add_layer(net USES base LIBRARIES Boost::headers CURL::libcurl OpenSSL::SSL)
