add_layer(auth USES clients/kubernetes LIBRARIES OpenSSL::Crypto)
