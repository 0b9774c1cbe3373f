add_layer(auth USES base clients/kubernetes net LIBRARIES OpenSSL::Crypto)
