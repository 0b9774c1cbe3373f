add_layer(clients/kubernetes USES base net LIBRARIES OpenSSL::Crypto)
