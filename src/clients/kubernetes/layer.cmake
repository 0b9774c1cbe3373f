add_layer(clients/kubernetes USES net LIBRARIES OpenSSL::Crypto)
